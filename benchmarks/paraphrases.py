"""What the paraphraser is worth, on held-out rows of the training files: docs/paraphrases.md.

Usage: python benchmarks/paraphrases.py CORPORA FOLDER medical|banking77
"""

import sys
from pathlib import Path

import pandas as pd
from accuracy import train
from commands import print_markdown
from pairs import read_corpus

import pairflow
from pairflow.flows.presets import preset_named

_WORDINGS, _QUESTIONS = 3, 3_000


def medical(corpora: Path, folder: Path, paraphrases: int) -> float:
    few, every = (read_corpus(corpora / f"medical/{n}") for n in ("train-1000.tsv", "train.csv"))
    rest = every[~every["text_a"].isin(few["text_a"])][["text_a", "text_b", "label"]][::2]
    rest.to_csv(folder / "rest.csv", index=False)
    data = {"train": str(corpora / "medical/train-1000.tsv"), "test": str(folder / "rest.csv")}
    sections = preset_named("standard")
    sections["augment"] = {"paraphrases": paraphrases}
    sections["train"] |= {"select_by": "accuracy", "folds": 0}
    entries = train(folder / "paraphrased-medical", data, **sections)
    return next(entry["test"]["auc"] for entry in entries if entry["name"] == "student")


def banking77(corpora: Path, folder: Path, paraphrases: int) -> float:
    every = pd.read_csv(corpora / "banking77/train.csv").set_axis(["text", "intent"], axis=1)
    faq = every.sample(frac=1, random_state=0).groupby("intent").head(_WORDINGS)
    asked = every.drop(faq.index).sample(_QUESTIONS, random_state=0)
    faq.to_csv(folder / "faq.csv", index=False)
    sections = preset_named("standard", "faq")
    sections["augment"] = {"paraphrases": paraphrases}
    sections["train"]["candidates"] = {"small_encoder": {}}
    workspace = folder / "paraphrased-banking77"
    train(workspace, {"faq": str(folder / "faq.csv")}, task="faq", **sections)
    model = pairflow.load(workspace / "artifacts/train/small_encoder/bundle")
    found = model.search(asked["text"].tolist(), faq, top=1)["entry"]
    return float((found.to_numpy() == asked["intent"].to_numpy()).mean())


if __name__ == "__main__":
    corpora, folder, name = sys.argv[1:]
    measure = {"medical": medical, "banking77": banking77}[name]
    figures = [measure(Path(corpora).resolve(), Path(folder).resolve(), count) for count in (0, 3)]
    print_markdown(["without", "with 3"], [[f"{figure:.3f}" for figure in figures]])
