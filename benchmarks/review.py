"""What `pairflow review` gains on ATEC, whose labels stand in for the person who fills it in.

Usage: python benchmarks/review.py CORPORA

CORPORA holds atec/train.tsv, atec/valid.tsv and atec/test.tsv.
"""

import sys
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd

from pairflow.data.labelled import read_labelled
from pairflow.models.candidates import plan_candidates
from pairflow.scoring.scorer import Scorer
from pairflow.settings.file import render_settings, validate_settings
from pairflow.settings.reading import ReadSettings
from pairflow.tasks.review import prepare_review
from pairflow.tasks.stages import augment, embed, featurize, split, tokenize
from pairflow.tasks.training.candidate import run_candidate
from pairflow.workspace import PARAMS_FILE, Workspace

SEEDS = (1, 2, 3)
FIRST_LABELS, MORE_LABELS = 2_000, 4_000
FLIPPED, SUSPECTS = 300, 100
CANDIDATE = "mix"


def train(folder: Path, files: list[Path], atec: Path, seed: int) -> tuple[Workspace, Scorer]:
    held_out = {part: str(atec / f"{part}.tsv") for part in ("valid", "test")}
    document = {
        "seed": seed,
        "data": {"train": list(map(str, files)), **held_out},
        "train": {"candidates": {CANDIDATE: {}}},
        "compute": {"workers": 1},
    }
    folder.mkdir()
    (folder / PARAMS_FILE).write_bytes(render_settings(validate_settings(document, "")).encode())
    workspace = Workspace(folder)
    for stage in (split, augment, tokenize, embed, featurize):
        stage.run(workspace)
    run_candidate(workspace, CANDIDATE, plan_candidates(workspace.settings)[CANDIDATE], [], 1)
    return workspace, Scorer.load(workspace.artifacts.bundle(CANDIDATE), folder)


def save(pairs: pd.DataFrame, path: Path) -> Path:
    pairs.drop(columns="line").to_parquet(path, index=False)
    return path


def fill_in(path: Path, labels: pd.Series) -> Path:
    workbook = openpyxl.load_workbook(path)
    for row_id, _, _, label, *_ in workbook.active.iter_rows(min_row=2):
        label.value = labels[row_id.value.rpartition(":")[2]]
    workbook.save(path)
    return path


def simulate(pairs: pd.DataFrame, folder: Path, atec: Path, seed: int) -> list[dict[str, object]]:
    pairs = pairs.sample(frac=1, random_state=seed)
    first, pool = save(pairs[:FIRST_LABELS], folder / "first.parquet"), pairs[FIRST_LABELS:]
    workspace, scorer = train(folder / "start", [first], atec, seed)
    unlabelled = save(pool.drop(columns="label"), folder / "pool.parquet")
    review = prepare_review(workspace, scorer, [str(unlabelled)], new=MORE_LABELS, suspects=0)
    additions = {
        "random": save(pool[:MORE_LABELS], folder / "random.parquet"),
        "review": fill_in(review.path, pool.set_index("id")["label"]),
    }
    scorers = {"start": scorer} | {
        name: train(folder / name, [first, added], atec, seed)[1]
        for name, added in additions.items()
    }
    return [
        {"labels": name, "seed": seed}
        | {
            f"{part} {metric}": getattr(each.bundle.manifest, part)[metric]
            for part in ("valid", "test")
            for metric in ("f1", "auc")
        }
        for name, each in scorers.items()
    ]


def count_flips_found(pairs: pd.DataFrame, folder: Path, atec: Path, seed: int) -> int:
    pairs = pairs.sample(FIRST_LABELS + MORE_LABELS, random_state=seed, ignore_index=True)
    flipped = pairs.index < FLIPPED
    noisy = save(pairs.assign(label=pairs["label"] ^ flipped), folder / "noisy.parquet")
    review = prepare_review(*train(folder / "noisy", [noisy], atec, seed), suspects=SUSPECTS)
    return review.suspects["id"].isin(pairs.loc[flipped, "id"]).sum()


def main(corpora: str) -> None:
    atec = Path(corpora, "atec").resolve()
    pairs = read_labelled(str(atec / "train.tsv"), ReadSettings()).pairs
    results = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            results += simulate(pairs, Path(folder), atec, seed)
    table = pd.DataFrame(results).set_index(["labels", "seed"])
    print(table.sort_index().round(3), table.groupby("labels").mean().round(3), sep="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        found = count_flips_found(pairs, Path(folder), atec, SEEDS[0])
    print(f"\nWith {FLIPPED} labels flipped, {found} of {SUSPECTS} suspects are flipped ones.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
