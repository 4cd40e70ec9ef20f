"""Any number of pairs that are all different, made from a corpus's questions."""

from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.data.labelled import read_labelled
from pairflow.settings.reading import ReadSettings

_CHUNK = 200_000


def read_corpus(path: Path) -> pd.DataFrame:
    return read_labelled(str(path), ReadSettings()).pairs


def write_pairs(corpus: pd.DataFrame, count: int, path: Path, *, labelled: bool = False) -> Path:
    """Each question is the start of one real question and the end of another.

    So lengths are the corpus's, while hardly a question repeats and no cache can help.
    """
    sides = [corpus[side].tolist() for side in ("text_a", "text_b")]
    starts = [[text[: len(text) * 2 // 3] for text in side] for side in sides]
    ends = [[text[len(text) * 2 // 3 :] for text in side] for side in sides]
    labels = [f"\t{label}" if labelled else "" for label in corpus["label"]]
    chosen = np.random.default_rng(0).choice(len(corpus) ** 2, count, replace=False)
    with path.open("w", encoding="utf-8") as file:
        for first in range(0, count, _CHUNK):
            rows, others = np.divmod(chosen[first : first + _CHUNK], len(corpus))
            file.writelines(
                f"{n}\t{starts[0][i]}{ends[0][j]}\t{starts[1][i]}{ends[1][j]}{labels[i]}\n"
                for n, (i, j) in enumerate(zip(rows.tolist(), others.tolist(), strict=True), first)
            )
    return path
