"""Batches for networks that read pairflow's own characters, words or pinyin."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.graph import Batch
from pairflow.models.stored.batches import Batcher
from pairflow.text.sequences import Sequences
from pairflow.text.vectors import Vocabulary

PADDING, UNKNOWN, FIRST_TOKEN = 0, 1, 2
MIN_LENGTH = 3  # k-max pooling takes this many steps


@dataclass(frozen=True)
class TokenEncoding:
    vocabularies: dict[str, Vocabulary]
    """One for each token style that the network reads."""
    stand_ins: int
    """The ids after a vocabulary's, which unknown tokens share out by their hash."""

    def batcher(self, inputs: Inputs, names: list[str]) -> Batcher:
        return _TokenBatcher(inputs, self, names)

    def save(self, folder: Path) -> None:
        tokens = {style: vocabulary.tokens for style, vocabulary in self.vocabularies.items()}
        stored = json.dumps({"tokens": tokens, "stand_ins": self.stand_ins}, ensure_ascii=False)
        (folder / "vocabulary.json").write_bytes(stored.encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "vocabulary.json").read_bytes())
        vocabularies = {style: Vocabulary(listed) for style, listed in stored["tokens"].items()}
        return cls(vocabularies, stored["stand_ins"])

    def ids(self, style: str, sequences: Sequences) -> np.ndarray:
        """For each of the sequences' distinct tokens."""
        vocabulary = self.vocabularies[style]
        rows = vocabulary.rows(sequences.types)  # -1 where unknown, which gives the id UNKNOWN
        if self.stand_ins:
            drawn = (sequences.type_hashes % self.stand_ins).astype(np.int64)
            rows = np.where(rows < 0, len(vocabulary.tokens) + drawn, rows)
        return rows + FIRST_TOKEN


class _TokenBatcher(Batcher):
    """A batch of B pairs has, with one channel for each token style:

    tokens    [2B, L, channels], all first questions and then all second ones
    overlap   [2B, L, channels], 1 where the token also occurs in the other question
    words     [2B, L], the number of the word that each character is in
    features  [B, F]
    """

    def __init__(self, inputs: Inputs, encoding: TokenEncoding, names: list[str]) -> None:
        self._pairs = pairs = inputs.pairs
        self._features = inputs.dense if "features" in names else None
        self._starts = pairs.texts.tokens("start") if "words" in names else None
        self._channels = []
        self.lengths = np.ones(len(pairs), dtype=np.int64)
        for style in encoding.vocabularies:
            sequences = pairs.texts.tokens(style)
            ids = np.append(encoding.ids(style, sequences), PADDING)  # padding's code is -1
            self._channels.append((sequences, ids))
            self.lengths = np.maximum(sequences.lengths[pairs.a], sequences.lengths[pairs.b])

    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        batch = {} if self._features is None else {"features": self._features[rows]}
        texts = np.concatenate([self._pairs.a[rows], self._pairs.b[rows]])
        tokens, overlap = [], []
        for sequences, ids in self._channels:
            codes = sequences.padded(texts, MIN_LENGTH)
            tokens.append(ids[codes])
            # By code and not by id, so that two different unknown tokens do not overlap.
            equal = codes[: len(rows), :, None] == codes[len(rows) :, None, :]
            overlap.append(np.concatenate([equal.any(axis=2), equal.any(axis=1)]) & (codes >= 0))
        if tokens:
            batch["tokens"] = np.stack(tokens, axis=2)
            batch["overlap"] = np.stack(overlap, axis=2).astype(np.float32)
        if self._starts is not None:
            is_start = np.array([kind == "start" for kind in [*self._starts.types, "padding"]])
            batch["words"] = is_start[self._starts.padded(texts, MIN_LENGTH)].cumsum(axis=1) - 1
        return batch
