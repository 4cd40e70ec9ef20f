"""What an earlier model is worth: the tables of docs/warm-start.md.

Usage: python benchmarks/warm_start.py CORPORA FOLDER department PARENT...
       python benchmarks/warm_start.py CORPORA FOLDER more_labels

Each PARENT, and for more_labels atec, is a workspace in FOLDER from accuracy.py's standard preset.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd
from accuracy import print_leaderboard, train
from commands import ask, run
from pairs import read_corpus
from ruamel.yaml import YAML

from pairflow.flows.presets import preset_named
from pairflow.tasks.parent import find_parent

_FEW_LABELS, _MORE_LABELS, _TEST_PAIRS = 300, 500, 3_000
_COLUMNS = ["text_a", "text_b", "label"]


def department(corpora: Path, folder: Path, *parents: str) -> None:
    few = read_corpus(corpora / "bq/dev.csv").sample(_FEW_LABELS, random_state=0)
    few[_COLUMNS].to_csv(folder / "bq-few.csv", index=False)
    data = {"train": str(folder / "bq-few.csv"), "test": str(corpora / "bq/test.csv")}
    for parent in [None, *parents]:
        sections = preset_named("standard")
        sections["split"] = {"most_scored": _TEST_PAIRS}
        candidates = sections["train"]["candidates"]
        del candidates["untrained_encoder"], candidates["small_encoder"]  # neither affects a score
        if parent:
            sections["train"]["parent"] = str(find_parent(folder / parent, folder))
            candidates["parent"] = {}
        print(f"From {parent or 'nothing'}:")
        print_leaderboard(train(folder / "bq-few", data, **sections))


def more_labels(corpora: Path, folder: Path) -> None:
    """AFQMC has the same source as ATEC. Its pairs with a known question are left out."""
    known = pd.concat(read_corpus(corpora / f"atec/{p}.tsv") for p in ("train", "valid", "test"))
    questions, more = {*known["text_a"], *known["text_b"]}, read_corpus(corpora / "afqmc/train.csv")
    more = more[~more["text_a"].isin(questions) & ~more["text_b"].isin(questions)]
    workspace = shutil.copytree(folder / "atec", folder / "atec-more")
    more[_COLUMNS][:_MORE_LABELS].to_csv(workspace / "more.csv", index=False)
    params = YAML().load(workspace / "params.yaml")
    params["data"]["train"] = [params["data"]["train"], "more.csv"]
    YAML().dump(params, workspace / "params.yaml")
    cost = run("pairflow", "-C", workspace, "train", "--from", "champion")
    print(f"{cost.seconds / 60:.1f} minutes")
    print_leaderboard(ask(workspace, "leaderboard"))


if __name__ == "__main__":
    corpora, folder, table, *parents = sys.argv[1:]
    tables = {"department": department, "more_labels": more_labels}
    tables[table](Path(corpora).resolve(), Path(folder).resolve(), *parents)
