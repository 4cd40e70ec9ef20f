"""A table of token vectors."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.text.sequences import Sequences


@dataclass(frozen=True)
class Vocabulary:
    tokens: list[str]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {token: row for row, token in enumerate(self.tokens)}

    def rows(self, tokens: list[str]) -> np.ndarray:
        """Each token's row, or -1 where it is unknown."""
        return np.fromiter((self._rows.get(token, -1) for token in tokens), np.int64, len(tokens))

    def coverage(self, sequences: Sequences) -> float:
        """The share of running tokens that are known."""
        known = self.rows(sequences.types)[sequences.codes] >= 0
        return float(known.mean()) if len(known) else 1.0

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self.tokens, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(json.loads(path.read_bytes()))


@dataclass(frozen=True)
class Vectors:
    vocabulary: Vocabulary
    matrix: np.ndarray

    def save(self, folder: Path, name: str) -> None:
        self.vocabulary.save(folder / f"{name}.json")
        np.save(folder / f"{name}.npy", self.matrix)

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        return cls(Vocabulary.load(folder / f"{name}.json"), np.load(folder / f"{name}.npy"))
