"""Fits the calibration and threshold of the model `base`, on training files alone.

Usage: python benchmarks/base.py CORPORA

It prints what `pairflow/bundles/base.py` holds, and how that does on each corpus.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from commands import print_markdown

import pairflow
from pairflow.data.labelled import read_labelled
from pairflow.features.inputs import Inputs
from pairflow.metrics.calibration import platt_scaling, sigmoid
from pairflow.metrics.measures import measure_binary
from pairflow.settings.reading import ReadSettings

FILES = ("atec/train.tsv", "bq/dev.csv", "medical/train.csv", "oppo/train.tsv", "mrpc/train.tsv")
INTENTS = "banking77/train.csv"
PAIRS = 500
"""Of each corpus, with its own share of matches, so that all have an equal say."""
METRICS = ("auc", "f1", "accuracy", "calibration_error")


def pairs_of_intents(path: Path) -> pd.DataFrame:
    """Half have one intent. The others have two whose names start alike, as near misses do."""
    rows = pd.read_csv(path).sample(frac=1, random_state=0)
    family = rows["category"].str.lower().str.split("_").str[0]
    kinds = []
    for label, groups in ((1, rows["category"]), (0, family)):
        other = rows.groupby(groups.to_numpy()).shift()
        fits = other["text"].notna() & ((other["category"] == rows["category"]) == label)
        pairs = pd.DataFrame({"text_a": rows["text"], "text_b": other["text"], "label": label})
        kinds.append(pairs[fits].sample(PAIRS // 2, random_state=0))
    return pd.concat(kinds)


def main(corpora: str) -> None:
    bundle = pairflow.load("base").bundle
    tables = {name: read_labelled(str(Path(corpora, name)), ReadSettings()).pairs for name in FILES}
    tables[INTENTS] = pairs_of_intents(Path(corpora, INTENTS))
    logits, labels = {}, {}
    for name, table in tables.items():
        table = table.sample(PAIRS, random_state=0)
        pairs = bundle.prepare(table["text_a"].tolist(), table["text_b"].tolist())
        logits[name] = bundle.model.logits(Inputs(pairs))
        labels[name] = table["label"].to_numpy(int)
    all_logits, all_labels = (np.concatenate([*each.values()]) for each in (logits, labels))
    fitted = platt_scaling(all_logits, all_labels)
    # At the share of matches, missed and false ones weigh the same, however rare either is.
    threshold = float(all_labels.mean())
    print(replace(fitted, threshold=threshold))
    rows = []
    for name in tables:
        scores = sigmoid(fitted.rescale(logits[name]))
        figures = [measure_binary(m, labels[name], scores, threshold, None) for m in METRICS]
        rows.append([name, *(f"{figure:.3f}" for figure in figures)])
    print_markdown(["training file", *METRICS], rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
