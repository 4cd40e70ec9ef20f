"""What `pairflow review` gains. A corpus's labels stand in for the person who fills it in.

Usage: python benchmarks/review.py CORPORA [same-data | new-data]

CORPORA holds atec/train.tsv, atec/valid.tsv, atec/test.tsv, bq/dev.csv and bq/test.csv.
"""

import sys
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd

from pairflow.data.labelled import read_labelled
from pairflow.models.candidates import plan_candidates
from pairflow.registry.registry import open_registry
from pairflow.scoring.scorer import Scorer
from pairflow.settings.file import render_settings, validate_settings
from pairflow.settings.reading import ReadSettings
from pairflow.tasks.review import prepare_review
from pairflow.tasks.stages import augment, embed, featurize, split, tokenize
from pairflow.tasks.training.candidate import run_candidate
from pairflow.tasks.training.rounds import conclude
from pairflow.workspace import PARAMS_FILE, Workspace

SEEDS = (1, 2, 3)
FIRST_LABELS, MORE_LABELS = 2_000, 4_000
OLD_LABELS = 5_000
FLIPPED, SUSPECTS = 300, 100
CANDIDATE = "mix"


def train(
    folder: Path, files: list[Path], atec: Path | None, seed: int
) -> tuple[Workspace, Scorer]:
    """Without `atec`, the held-out parts are split off."""
    held_out = {part: str(atec / f"{part}.tsv") for part in ("valid", "test") if atec}
    document = {
        "seed": seed,
        "data": {"train": list(map(str, files)), **held_out},
        "train": {"candidates": {CANDIDATE: {}}},
        "compute": {"workers": 1},
    }
    folder.mkdir(exist_ok=True)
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


def review_new_data(corpora: Path, folder: Path, seed: int) -> dict[str, object]:
    """A model of ATEC's questions meets a bank's, of which 500 are reviewed."""
    old, pool, unseen = (
        read_labelled(str(corpora / name), ReadSettings()).pairs
        for name in ("atec/train.tsv", "bq/dev.csv", "bq/test.csv")
    )
    first = save(old.sample(OLD_LABELS, random_state=seed), folder / "first.parquet")
    pool = pool.sample(frac=0.5, random_state=seed)
    unlabelled = save(pool.drop(columns="label"), folder / "pool.parquet")
    workspace, before = train(folder, [first], None, seed)
    conclude(workspace, plan := plan_candidates(workspace.settings), {})
    review = prepare_review(workspace, before, [str(unlabelled)], suspects=0)
    filled = fill_in(review.path, pool.set_index("id")["label"])
    workspace, after = train(folder, [first, filled], None, seed)
    conclude(workspace, plan, {})
    with open_registry(workspace) as registry:
        gate = registry.history()[-1].gate
    assert gate and gate.comparison and gate.reviewed
    truth = [each.predict_labelled(unseen).measure("f1") for each in (before, after)]
    return {
        "validation": f"{gate.comparison.present:.3f} to {gate.comparison.new:.3f}",
        "reviewed": f"{gate.reviewed.present:.3f} to {gate.reviewed.new:.3f}",
        "BQ test": "{:.3f} to {:.3f}".format(*truth),
        "gate": gate.reason,
    }


def new_data(corpora: Path) -> None:
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            print(f"seed {seed}, F1:", review_new_data(corpora, Path(folder), seed))


def same_data(corpora: Path) -> None:
    atec = corpora / "atec"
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
    trials = {"same-data": same_data, "new-data": new_data}
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {*trials}:
        sys.exit(__doc__)
    for name in sys.argv[2:] or trials:
        trials[name](Path(sys.argv[1]).resolve())
