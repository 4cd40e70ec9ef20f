"""The time and memory that a preset takes to train on any number of made-up pairs.

Usage: python benchmarks/sizes.py CORPORA FOLDER PRESET PAIRS
"""

import sys
from pathlib import Path

from accuracy import train
from pairs import read_corpus, write_pairs

from pairflow.flows.presets import PRESETS


def main(corpora: str, folder: str, preset: str, count: str) -> None:
    corpus = read_corpus(Path(corpora, "atec/atec_nlp_sim_train.csv"))
    workspace = Path(folder, f"{preset}-{count}").resolve()
    workspace.mkdir(parents=True)
    pairs = write_pairs(corpus, int(count), workspace / "pairs.tsv", labelled=True)
    train(workspace, {"train": str(pairs)}, **PRESETS[preset])


if __name__ == "__main__":
    main(*sys.argv[1:])
