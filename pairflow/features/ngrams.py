"""Counting the n-grams of texts."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pairflow.text.pairs import TextPairs
from pairflow.text.sequences import Sequences


@dataclass(frozen=True)
class PairCounts:
    """How often each n-gram occurs on each side: a row for each pair, a column for each hash."""

    hashes: np.ndarray
    a: csr_array
    b: csr_array
    shared: csr_array


def count_ngrams(pairs: TextPairs, style: str, n: int) -> PairCounts:
    hashes, counts = count_by_text(pairs.texts.tokens(style), n)
    a, b = counts[pairs.a], counts[pairs.b]
    return PairCounts(hashes, a, b, a.minimum(b))


def count_by_text(sequences: Sequences, n: int) -> tuple[np.ndarray, csr_array]:
    if n == 1:  # columns follow `types`, so that tables of tokens line up with them
        hashes, columns, owners = sequences.type_hashes, sequences.codes, sequences.owners
    else:
        starts, rolled = sequences.ngrams(n)
        hashes, columns = np.unique(rolled, return_inverse=True)
        owners = sequences.owners[starts]
    ones = np.ones(len(columns), dtype=np.float32)
    return hashes, csr_array((ones, (owners, columns)), shape=(len(sequences), len(hashes)))
