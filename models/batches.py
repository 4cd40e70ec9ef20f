"""Turning pairs into the padded arrays that networks read, for training and scoring alike."""

from collections.abc import Iterator

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.text.vectors import Vocabulary

PADDING, UNKNOWN, FIRST_TOKEN = 0, 1, 2
MIN_LENGTH = 3  # k-max pooling takes this many steps
# Small enough for a batch's states to stay in the processor's cache.
_SCORING_TOKENS = 1024

Batch = dict[str, np.ndarray]


class Batcher:
    """A batch of B pairs has, with one channel for each token style:

    tokens    [2B, L, channels], all first questions and then all second ones
    overlap   [2B, L, channels], 1 where the token also occurs in the other question
    features  [B, F]
    """

    def __init__(
        self, inputs: Inputs, vocabularies: dict[str, Vocabulary], uses_features: bool
    ) -> None:
        self._pairs = pairs = inputs.pairs
        self._features = inputs.dense if uses_features else None
        self._channels = []
        self.lengths = np.ones(len(pairs), dtype=np.int64)
        for style, vocabulary in vocabularies.items():
            sequences = pairs.texts.tokens(style)
            # An unknown token's row is -1, and the code -1 (padding) finds the last entry.
            ids = np.append(vocabulary.rows(sequences.types) + FIRST_TOKEN, PADDING)
            self._channels.append((sequences, ids))
            self.lengths = np.maximum(sequences.lengths[pairs.a], sequences.lengths[pairs.b])

    def batch(self, rows: np.ndarray) -> Batch:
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
        return batch

    def scoring_order(self) -> Iterator[np.ndarray]:
        """Rows of like length, with about the same number of tokens in each batch."""
        order = np.argsort(-self.lengths, kind="stable")
        start = 0
        while start < len(order):
            size = max(1, _SCORING_TOKENS // max(self.lengths[order[start]], MIN_LENGTH))
            yield order[start : start + size]
            start += size

    def training_order(self, batch_size: int, generator: np.random.Generator) -> list[np.ndarray]:
        """Shuffled batches, each of like length so that little of it is padding."""
        jittered = self.lengths * generator.uniform(0.85, 1.15, len(self.lengths))
        order = np.argsort(jittered)
        starts = generator.permutation(np.arange(0, len(order), batch_size))
        return [order[start : start + batch_size] for start in starts]
