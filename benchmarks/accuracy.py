"""The accuracy tables of docs/benchmarks.md.

Usage: python benchmarks/accuracy.py CORPORA FOLDER architectures
       python benchmarks/accuracy.py CORPORA FOLDER options
       python benchmarks/accuracy.py CORPORA FOLDER PRESET atec|bq|afqmc

CORPORA holds the folders atec, bq and afqmc. Workspaces are made in FOLDER, and a second run
takes up where the first stopped.
"""

import sys
from pathlib import Path
from statistics import mean
from typing import Any

from commands import ask, print_markdown, run

from pairflow.flows.presets import PRESETS
from pairflow.flows.setup import write_workspace_files
from pairflow.models.catalog import ARCHITECTURES
from pairflow.settings.file import validate_settings

FILES = {
    "atec": {"train": "train.tsv", "valid": "valid.tsv", "test": "test.tsv"},
    "bq": {"train": "dev.csv", "test": "test.csv"},
    "afqmc": {"train": "train.csv", "test": "dev.json"},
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
    metric = entries[0]["selected_by"]

    def tested(entry: dict[str, Any], name: str) -> str:
        low, high = entry["intervals"]["test"][name]
        return f"{entry['test'][name]:.3f} ({low:.3f}–{high:.3f})"

    columns = [
        f"valid {metric}",
        f"test {metric}",
        "test auc",
        "test accuracy",
        "calibration error",
    ]
    print_markdown(
        ["candidate", *columns, "CPU minutes", "pairs per CPU second"],
        [
            [
                f"`{entry['name']}`",
                f"{entry['valid'][metric]:.3f}",
                tested(entry, metric),
                tested(entry, "auc"),
                f"{entry['test']['accuracy']:.3f}",
                f"{entry['test']['calibration_error']:.3f}",
                f"{entry['train_cpu_seconds'] / 60:.1f}",
                f"{round(entry['pairs_per_second'], -2):,.0f}",
            ]
            for entry in entries
        ],
    )


def architectures(folder: Path, data: dict[str, str]) -> None:
    candidates: dict[str, dict] = {name: {} for name, a in ARCHITECTURES.items() if not a.round}
    candidates["residual"] = {"architecture": "shortcut_stacked", "shortcuts": "residual"}
    print_leaderboard(train(folder, data, train={"candidates": candidates}))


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


def main(corpora: str, folder: str, table: str, corpus: str = "atec") -> None:
    data = {
        part: str(Path(corpora, corpus, name).resolve()) for part, name in FILES[corpus].items()
    }
    workspace = Path(folder, f"{table}-{corpus}").resolve()
    if table in PRESETS:
        metric = "f1" if corpus == "atec" else "accuracy"
        settings = {"candidates": PRESETS[table], "select_by": metric}
        print_leaderboard(train(workspace, data, train=settings))
    else:
        {"architectures": architectures, "options": options}[table](workspace, data)


if __name__ == "__main__":
    main(*sys.argv[1:])
