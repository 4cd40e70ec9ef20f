"""Batches for pretrained networks, which read their own pieces of words."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.graph import Batch
from pairflow.models.stored.batches import Apart, Batcher
from pairflow.text.pairs import TextPairs
from pairflow.text.subwords import FIRST, SECOND, Subwords

ARRANGEMENT_FILE = "arrangement.json"
Arrangement = Literal["apart", "joined", "joined in either order"]


@dataclass(frozen=True)
class SubwordEncoding:
    subwords: Subwords
    arrangement: Arrangement

    def batcher(self, inputs: Inputs, names: list[str]) -> Batcher:
        pairs = inputs.pairs.focused()
        texts = _SingleTexts(pairs.texts.seen(), self.subwords)
        return Apart(pairs, texts) if self.arrangement == "apart" else _Joined(pairs, texts, self)

    def save(self, folder: Path) -> None:
        self.subwords.save(folder)
        (folder / ARRANGEMENT_FILE).write_text(json.dumps(self.arrangement))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Subwords.load(folder), json.loads((folder / ARRANGEMENT_FILE).read_bytes()))


class _SingleTexts(Batcher):
    jitter = 0.02  # padding costs a transformer as much as text

    def __init__(self, texts: list[str], subwords: Subwords) -> None:
        self.texts, self._subwords, self.lengths = texts, subwords, subwords.lengths(texts)

    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        return self._subwords.pad([[self.texts[row]] for row in rows])


class _Joined(Batcher):
    """B pairs as B rows, in which `shared` is 1 on each piece that the other text has too.

    Where the order has no meaning, training draws one, and scoring has 2B rows: all pairs in one
    order, then all in the other.
    """

    def __init__(self, pairs: TextPairs, texts: _SingleTexts, encoding: SubwordEncoding) -> None:
        self._pairs, self._encoding, self._texts = pairs, encoding, texts.texts
        self.lengths, self.jitter = texts.lengths[pairs.a] + texts.lengths[pairs.b], texts.jitter

    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        subwords, arrangement = self._encoding.subwords, self._encoding.arrangement
        first, second = (
            [self._texts[text] for text in side[rows]] for side in (self._pairs.a, self._pairs.b)
        )
        joined = [[a, b] for a, b in zip(first, second, strict=True)]
        if arrangement == "joined in either order":
            if generator is None:
                joined += [texts[::-1] for texts in joined]
            else:
                joined = [texts[::-1] if generator.integers(2) else texts for texts in joined]
        batch = subwords.pad(joined)
        pieces, sides = batch["pieces"], batch["sides"]
        across = (sides == FIRST)[:, :, None] & (sides == SECOND)[:, None, :]
        equal = (pieces[:, :, None] == pieces[:, None, :]) & across
        return batch | {"shared": (equal.any(axis=2) | equal.any(axis=1)).astype(np.float32)}
