"""The train, validation and test parts, as the stages hand them on."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.pair_tasks.catalog import load_task
from pairflow.pair_tasks.task import Task
from pairflow.text.pairs import TextPairs, Texts
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import Tokenizer


def read_table(artifacts: Path, part: str) -> pd.DataFrame:
    """A part's rows, where `a` and `b` number their tokenised texts."""
    return pd.read_parquet(artifacts / "tokenize" / f"{part}.parquet")


def read_tokenizer(artifacts: Path) -> Tokenizer:
    return Tokenizer.load(artifacts / "tokenize" / "tokenizer.json")


def read_task(artifacts: Path) -> Task:
    return load_task(json.loads((artifacts / "tokenize" / "task.json").read_bytes()))


def read_pairs(artifacts: Path, part: str, *, augmented: bool = True) -> TextPairs:
    table = read_table(artifacts, part)
    texts = Texts.load(artifacts / "tokenize" / f"{part}-texts.parquet", read_tokenizer(artifacts))
    pairs = TextPairs(texts, table["a"].to_numpy(), table["b"].to_numpy())
    return pairs if augmented else pairs.take(np.flatnonzero(~table["augmented"]))


def filled_parts(artifacts: Path) -> list[str]:
    """The test part is missing where the user asked for none."""
    return [
        p for p in ("train", "valid", "test") if (artifacts / "tokenize" / f"{p}.parquet").exists()
    ]


def held_out_parts(artifacts: Path) -> list[str]:
    return filled_parts(artifacts)[1:]


def held_out_texts(artifacts: Path) -> np.ndarray:
    """The hashes of the texts that training has not seen, and must not: no standard question."""

    def hashes(part: str) -> np.ndarray:
        path = artifacts / "tokenize" / f"{part}-texts.parquet"
        return hash_texts(pd.read_parquet(path, columns=["text"])["text"])

    return np.setdiff1d(np.concatenate([*map(hashes, held_out_parts(artifacts))]), hashes("train"))
