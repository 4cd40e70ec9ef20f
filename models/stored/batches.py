"""Turning pairs into the padded arrays that networks read, for training and scoring alike."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Protocol

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.graph import Batch
from pairflow.text.pairs import TextPairs


class Batcher(ABC):
    lengths: np.ndarray
    """About how many tokens long each pair's rows are."""
    jitter = 0.15
    """How much the lengths in a training batch may differ, as a share."""

    @abstractmethod
    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        """Training gives a generator, with which a batch may be varied."""

    def training_order(self, batch_size: int, generator: np.random.Generator) -> list[np.ndarray]:
        return order_for_training(self.lengths, self.jitter, batch_size, generator)


def order_for_training(
    lengths: np.ndarray, jitter: float, batch_size: int, generator: np.random.Generator
) -> list[np.ndarray]:
    """Shuffled batches, each of like length so that little of it is padding."""
    order = np.argsort(lengths * generator.uniform(1 - jitter, 1 + jitter, len(lengths)))
    starts = generator.permutation(np.arange(0, len(order), batch_size))
    return [order[start : start + batch_size] for start in starts]


class Apart(Batcher):
    """B pairs as 2B single texts: all the first ones, then all the second ones."""

    def __init__(self, pairs: TextPairs, texts: Batcher) -> None:
        self.pairs, self.texts, self.jitter = pairs, texts, texts.jitter
        self.lengths = np.maximum(texts.lengths[pairs.a], texts.lengths[pairs.b])

    def batch(self, rows: np.ndarray, generator: np.random.Generator | None = None) -> Batch:
        return self.texts.batch(np.append(self.pairs.a[rows], self.pairs.b[rows]))


class Encoding(Protocol):
    """How one network reads text. It is stored with the network."""

    def batcher(self, inputs: Inputs, names: list[str]) -> Batcher:
        """`names` are those of the arrays that the network takes."""

    def save(self, folder: Path) -> None: ...
