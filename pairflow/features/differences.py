"""Which n-grams two questions share, and which only one of them has."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pairflow.features.ngrams import count_ngrams
from pairflow.settings.stages import FeaturizeSettings
from pairflow.text.pairs import TextPairs


@dataclass(frozen=True)
class Differences:
    max_ngram: int
    symmetric: bool
    keys: np.ndarray
    """Sorted, one for each column: an n-gram's hash where shared, its complement where not.

    In a directional task, the complement plus one stands for an n-gram of the second text alone.
    """

    @classmethod
    def fit(cls, chunks: Iterable[TextPairs], settings: FeaturizeSettings, symmetric: bool) -> Self:
        tallies = [
            pd.Series(_observe(pairs, settings.max_ngram, symmetric)[1]).value_counts()
            for pairs in chunks
        ]
        counts = pd.concat(tallies).groupby(level=0).sum()
        frequent = counts[counts >= min(settings.min_count, counts.max())]
        keys = frequent.nlargest(settings.max_columns).index.to_numpy()
        return cls(settings.max_ngram, symmetric, np.sort(keys))

    def transform(self, pairs: TextPairs) -> csr_array:
        rows, keys = _observe(pairs, self.max_ngram, self.symmetric)
        columns = pd.Index(self.keys).get_indexer(keys)
        known = columns >= 0
        ones = np.ones(known.sum(), dtype=np.float32)
        positions = rows[known].astype(np.int32), columns[known].astype(np.int32)
        return csr_array((ones, positions), shape=(len(pairs), len(self.keys)))


def _observe(pairs: TextPairs, max_ngram: int, symmetric: bool) -> tuple[np.ndarray, np.ndarray]:
    """The pair and the key of each n-gram that occurs."""
    rows, keys = [], []
    for n in range(1, max_ngram + 1):
        counts = count_ngrams(pairs, "char", n)
        sides = (counts.a.sign() + 2 * counts.b.sign()).tocoo()
        hashes = counts.hashes[sides.col]
        only_second = (sides.data == 2) & (not symmetric)
        rows.append(sides.row)
        keys.append(np.where(sides.data == 3, hashes, ~hashes + only_second))
    return np.concatenate(rows), np.concatenate(keys)
