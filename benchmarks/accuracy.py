"""The accuracy tables of docs/benchmarks.md.

Usage: python benchmarks/accuracy.py CORPORA FOLDER architectures
       python benchmarks/accuracy.py CORPORA FOLDER options
       python benchmarks/accuracy.py CORPORA FOLDER PRESET CORPUS
       python benchmarks/accuracy.py CORPORA FOLDER peer CORPUS    # after a preset, on its split

CORPUS is atec, bq, afqmc, medical, medical-1000, oppo, oppo-1000, mrpc, sick, sick-entailment or
trecqa, whose folders are in CORPORA.
Each has one workspace in FOLDER, so a model that an earlier run trained is not trained again.
"""

import sys
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
import peers
from commands import ask, print_markdown, run

import pairflow
from pairflow.artifacts import Artifacts
from pairflow.flows.presets import PRESETS, SMALL_MODELS, preset_named
from pairflow.flows.setup import write_workspace_files
from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.options import EnsembleOptions, Round
from pairflow.models.training.blending import blend
from pairflow.settings.file import validate_settings
from pairflow.tasks.training.judged import Judged

_SICK = ("sick/SICK_train.txt", "sick/SICK_trial.txt", "sick/SICK_test_annotated.txt")
# The task, the metric that selects, and the training, validation and test files.
CORPORA: dict[str, tuple[str, str | None, tuple[str, str | None, str]]] = {
    "atec": ("match", None, ("atec/train.tsv", "atec/valid.tsv", "atec/test.tsv")),
    "bq": ("match", "accuracy", ("bq/dev.csv", None, "bq/test.csv")),
    "afqmc": ("match", "accuracy", ("afqmc/train.csv", None, "afqmc/dev.json")),
    "medical": ("match", "accuracy", ("medical/train.csv", None, "medical/dev.csv")),
    "medical-1000": ("match", "accuracy", ("medical/train-1000.tsv", None, "medical/dev.csv")),
    "oppo": ("match", "accuracy", ("oppo/train.tsv", None, "oppo/test.tsv")),
    "oppo-1000": ("match", "accuracy", ("oppo/train-1000.tsv", None, "oppo/test.tsv")),
    "mrpc": ("match", None, ("mrpc/train.tsv", "mrpc/val.tsv", "mrpc/test.tsv")),
    "sick": ("regress", None, _SICK),
    "sick-entailment": ("classify", None, _SICK),
    "trecqa": ("rank", None, ("trecqa/train.csv", "trecqa/dev.csv", "trecqa/test.csv")),
}
SEEDS = (1, 2)
CANDIDATE_OPTIONS: list[dict[str, Any]] = [
    {},
    {"tokens": "word", "vectors": "word2vec"},
    *({"tokens": tokens} for tokens in ("pinyin", "char+pinyin")),
    *({"class_weights": weights} for weights in ("fixed", "boosted")),
    {"vectors": "random"},
    {"freeze_vectors": True},
    {"tokens": "word", "vectors": "fasttext"},
    {"matching": "multiply"},
    *({"pooling": pooling} for pooling in ("k_max", "chunk_max")),
    {"overlap_flags": False},
]
STAGE_OPTIONS: list[dict[str, Any]] = [
    {"augment": {"swap": True}},
    {"augment": {"shuffle_words": 1.0}},
    {"embed": {"algorithm": "cbow"}},
]


def train(folder: Path, data: dict[str, str], **sections: Any) -> list[dict[str, Any]]:
    write_workspace_files(folder, validate_settings({"data": data, **sections}, "the benchmark"))
    cost = run("pairflow", "-C", folder, "train")
    print(f"{folder.name}: {cost.seconds / 60:.1f} minutes, {cost.megabytes:,.0f} MB")
    return ask(folder, "leaderboard")


def print_leaderboard(entries: list[dict[str, Any]]) -> None:
    metric, with_intervals = entries[0]["selected_by"], entries[0]["intervals"]["test"]
    others = [name for name in ("accuracy", "calibration_error") if name in entries[0]["test"]]
    tested = list(dict.fromkeys([*with_intervals, *others]))

    def figure(entry: dict[str, Any], name: str) -> str:
        ends = entry["intervals"]["test"].get(name)
        return f"{entry['test'][name]:.4f}" + (" ({:.3f}–{:.3f})".format(*ends) if ends else "")

    columns = [f"valid {metric}", *(f"test {name}" for name in tested)]
    print_markdown(
        ["candidate", *columns, "CPU minutes", "pairs per CPU second"],
        [
            [
                f"`{entry['name']}`",
                f"{entry['valid'][metric]:.4f}",
                *(figure(entry, name) for name in tested),
                f"{entry['train_cpu_seconds'] / 60:.1f}",
                f"{float(format(entry['pairs_per_second'], '.2g')):,.0f}",
            ]
            for entry in entries
        ],
    )


def architectures(folder: Path, data: dict[str, str]) -> None:
    candidates: dict[str, dict] = {
        n: {} for n, a in ARCHITECTURES.items() if a.options.round is Round.SMALL
    }
    candidates["residual"] = {"architecture": "shortcut_stacked", "shortcuts": "residual"}
    print_leaderboard(train(folder, data, train={"candidates": candidates | SMALL_MODELS}))
    print_ensemble_gains(
        Artifacts(folder / "artifacts"), [n for n in candidates if n not in SMALL_MODELS]
    )


def print_ensemble_gains(artifacts: Artifacts, names: list[str]) -> None:
    """What each adds to the cross-fitted validation AUC of the standard preset's ensemble."""
    valid = Judged.read(artifacts, cross_validated=False)
    most = EnsembleOptions(architecture="ensemble").members

    def auc_with(*more: str) -> float:
        members = [*SMALL_MODELS, *more]
        logits = {name: np.load(artifacts.logits(name, "valid")) for name in members}
        blended = blend(valid.task, logits, valid.targets, valid.questions, most).held_out
        return valid.predictions(blended, None).measure("auc")

    without = auc_with()
    rows = ([f"`{name}`", f"{auc_with(name) - without:+.4f}"] for name in names)
    print_markdown(["candidate", f"gain over {without:.4f}"], rows)


def options(folder: Path, data: dict[str, str]) -> None:
    """Each option's worth to `mix`. There is no test part, so it can choose nothing."""
    data = {part: data[part] for part in ("train", "valid")}
    rows = []
    runs: list[tuple[dict, list[dict]]] = [
        ({}, CANDIDATE_OPTIONS),
        *((sections, [{}]) for sections in STAGE_OPTIONS),
    ]
    for number, (sections, variants) in enumerate(runs):
        candidates = {
            f"{index}-{seed}": {"architecture": "mix", "seed": seed, **variant}
            for index, variant in enumerate(variants)
            for seed in SEEDS
        }
        settings = {"split": {"test_fraction": 0}, "train": {"candidates": candidates}, **sections}
        entries = {e["name"]: e for e in train(folder / str(number), data, **settings)}
        for index, variant in enumerate(variants):
            valid = [entries[f"{index}-{seed}"]["valid"] for seed in SEEDS]
            f1, auc = ([figures[name] for figures in valid] for name in ("f1", "auc"))
            name = f"`{sections | variant}`".replace("'", "") if sections | variant else "defaults"
            rows.append([name, f"{mean(f1):.3f}", f"{mean(auc):.3f}", f"{max(auc) - min(auc):.3f}"])
    print_markdown(["option", "valid F1", "valid AUC", "AUC gap between seeds"], rows)


def beside_peer(workspace: Path, metric: str) -> None:
    split = Artifacts(workspace / "artifacts").split_part
    training, valid, test = (pd.read_parquet(split(part)) for part in ("train", "valid", "test"))
    peer, texts = peers.bi_encoder(training), test[["text_a", "text_b"]]
    rows = [("MiniLM, fine-tuned", peers.measure(metric, peer, valid, test), peer)]
    for alias in ("champion", "fast"):
        model = pairflow.load(alias, workspace)
        rows.append((f"`{alias}`", model.bundle.manifest.test[metric], model.score))
    print_markdown(
        ["model", f"test {metric}", "test pairs a second"],
        [[name, f"{x:.3f}", f"{peers.pairs_per_second(f, texts):,.0f}"] for name, x, f in rows],
    )


def main(corpora: str, folder: str, table: str, corpus: str = "atec") -> None:
    task, metric, files = CORPORA[corpus]
    parts = zip(("train", "valid", "test"), files, strict=True)
    data = {part: str(Path(corpora, name).resolve()) for part, name in parts if name}
    workspace = Path(folder, corpus).resolve()
    if table in PRESETS:
        sections = preset_named(table, task)
        sections["train"]["select_by"] = metric
        print_leaderboard(train(workspace, data, task=task, **sections))
    elif table == "peer":
        beside_peer(workspace, metric or "f1")
    elif table == "architectures":
        architectures(workspace, data)
    else:
        options(workspace.with_name("options"), data)


if __name__ == "__main__":
    main(*sys.argv[1:])
