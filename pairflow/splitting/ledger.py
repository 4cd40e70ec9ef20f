"""The record of each question's part, which keeps a pair in its part as the data grows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pairflow.errors import InputError
from pairflow.storage.files import atomic_write

FORMAT_VERSION = 2
PARTS = ("train", "valid", "test")
TRAIN, VALID, TEST, LEFT_OUT, UNPLACED = 0, 1, 2, -1, -2
STANDARD = 3
"""In place of a part, for a standard question: it may occur in all of them."""
REVIEWED = 4
"""The held-out share of the reviews. Only the leaderboard and the gate see it."""


def _no_parts() -> pd.Series:
    return pd.Series([], index=pd.Index([], dtype=np.uint64), dtype=np.int8)


@dataclass(frozen=True)
class Ledger:
    parts: pd.Series = field(default_factory=_no_parts)
    """By the question's hash."""
    entangled: bool = False
    """Whether so many pairs join two parts that the held-out parts take their share of them."""
    format_version: int = FORMAT_VERSION

    def look_up(self, questions: np.ndarray) -> np.ndarray:
        parts = self.parts.reindex(questions.ravel(), fill_value=UNPLACED)
        return parts.to_numpy(np.int8, copy=True).reshape(questions.shape)

    def with_parts(self, questions: np.ndarray, parts: np.ndarray | int) -> pd.Series:
        others = self.parts[~self.parts.index.isin(questions)]
        return pd.concat([others, pd.Series(parts, index=questions, dtype=np.int8)]).sort_index()

    def save(self, path: Path) -> None:
        table = self.parts.rename_axis("question").to_frame("part")
        table.attrs = {"format_version": FORMAT_VERSION, "entangled": self.entangled}
        with atomic_write(str(path)) as file:
            table.to_parquet(file)

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.exists():
            return cls()
        try:
            table = pd.read_parquet(path)
        except ValueError, OSError:
            raise InputError(
                f"{path} is damaged. Restore it with `dvc checkout` or from a copy, "
                "or delete it to split the pairs anew."
            ) from None
        if (version := table.attrs.get("format_version", 1)) > FORMAT_VERSION:
            raise InputError(
                f"{path} has ledger format {version}, and this pairflow reads up to format "
                f"{FORMAT_VERSION}. Upgrade pairflow."
            )
        return cls(table["part"], table.attrs.get("entangled", False), version)


def is_skewed(placed: np.ndarray, labels: pd.Series) -> bool:
    """Whether the pairs that a held-out part lost have left it with other labels than the data's.

    `placed` has the parts of each pair's two questions. Format 1 put a new question with the
    partner in its first row, so a file that lists matches first lost mostly other pairs.
    """
    shares = labels.value_counts(normalize=True)
    for part in (VALID, TEST):
        kept, touched = (placed == part).all(axis=1), (placed == part).any(axis=1)
        if 0 < kept.sum() < 0.9 * touched.sum():
            gap = labels[kept].value_counts(normalize=True).sub(shares, fill_value=0).abs().max()
            if gap > 0.05 + kept.sum() ** -0.5:  # beyond two standard errors
                return True
    return False
