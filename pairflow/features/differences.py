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
    keys: np.ndarray
    """Sorted, one for each column: an n-gram's hash where shared, its complement where not."""

    @classmethod
    def fit(cls, chunks: Iterable[TextPairs], settings: FeaturizeSettings) -> Self:
        tallies = [
            pd.Series(_observe(pairs, settings.max_ngram)[1]).value_counts() for pairs in chunks
        ]
        counts = pd.concat(tallies).groupby(level=0).sum()
        frequent = counts[counts >= min(settings.min_count, counts.max())]
        keys = frequent.nlargest(settings.max_columns).index.to_numpy()
        return cls(settings.max_ngram, np.sort(keys))

    def transform(self, pairs: TextPairs) -> csr_array:
        rows, keys = _observe(pairs, self.max_ngram)
        columns = pd.Index(self.keys).get_indexer(keys)
        known = columns >= 0
        ones = np.ones(known.sum(), dtype=np.float32)
        positions = rows[known].astype(np.int32), columns[known].astype(np.int32)
        return csr_array((ones, positions), shape=(len(pairs), len(self.keys)))


def _observe(pairs: TextPairs, max_ngram: int) -> tuple[np.ndarray, np.ndarray]:
    """The pair and the key of each n-gram that occurs."""
    rows, keys = [], []
    for n in range(1, max_ngram + 1):
        counts = count_ngrams(pairs, "char", n)
        sides = (counts.a.sign() + counts.b.sign()).tocoo()
        hashes = counts.hashes[sides.col]
        rows.append(sides.row)
        keys.append(np.where(sides.data == 2, hashes, ~hashes))
    return np.concatenate(rows), np.concatenate(keys)
