"""Distances between the questions as TF-IDF weighted bags of tokens and of their vectors."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from pairflow.features.ngrams import PairCounts
from pairflow.features.surface import Features, ratio, unordered
from pairflow.text.sequences import Sequences
from pairflow.text.vectors import Vectors, Vocabulary

_STAND_INS = 1024


@dataclass(frozen=True)
class Rarity:
    """Inverse document frequencies. The last one is that of any unknown token."""

    vocabulary: Vocabulary
    weights: np.ndarray

    @classmethod
    def fit(cls, sequences: Sequences) -> Self:
        count = len(sequences.types)
        occurrences = np.unique(sequences.owners * count + sequences.codes)
        documents = np.append(np.bincount(occurrences % count, minlength=count), 0)
        weights = np.log((len(sequences) + 1) / (documents + 1)) + 1
        return cls(Vocabulary(sequences.types), weights)

    def of(self, tokens: list[str]) -> np.ndarray:
        return self.weights[self.vocabulary.rows(tokens)]

    def save(self, folder: Path, name: str) -> None:
        Vectors(self.vocabulary, self.weights).save(folder, name)

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        table = Vectors.load(folder, name)
        return cls(table.vocabulary, table.matrix)


def tfidf(name: str, counts: PairCounts, weights: np.ndarray) -> Features:
    squares = weights**2
    norms = np.sqrt((counts.a.power(2) @ squares) * (counts.b.power(2) @ squares))
    yield f"{name}_tfidf_cosine", ratio(counts.a.multiply(counts.b) @ squares, norms)
    shared = counts.shared @ weights
    a, b = counts.a @ weights, counts.b @ weights
    yield from unordered(f"{name}_tfidf_shared", ratio(shared, a), ratio(shared, b))


def vector_distances(
    name: str, counts: PairCounts, weights: np.ndarray, sequences: Sequences, vectors: Vectors
) -> Features:
    weighted = _look_up(vectors, sequences) * weights[:, None]

    def mean(bags: csr_array) -> np.ndarray:
        return ratio(bags @ weighted, (bags @ weights)[:, None])

    a, b = mean(counts.a), mean(counts.b)
    gaps = np.abs(a - b)
    yield f"{name}_cosine", _cosine(a, b)
    yield f"{name}_manhattan", gaps.sum(axis=1)
    yield f"{name}_euclidean", np.sqrt(_dot(gaps, gaps))
    yield f"{name}_minkowski", np.cbrt(_dot(gaps * gaps, gaps))
    yield f"{name}_canberra", ratio(gaps, np.abs(a) + np.abs(b)).sum(axis=1)
    only_a, only_b = (counts.a - counts.shared) @ weighted, (counts.b - counts.shared) @ weighted
    yield f"{name}_unique_cosine", _cosine(only_a, only_b)


def _look_up(vectors: Vectors, sequences: Sequences) -> np.ndarray:
    """Unknown tokens get stand-ins by their hash, so that different ones do not look alike."""
    rows = vectors.vocabulary.rows(sequences.types)
    stand_ins = _stand_ins(vectors.matrix.shape[1])[sequences.type_hashes % _STAND_INS]
    return np.where(rows[:, None] >= 0, vectors.matrix[rows], stand_ins)


@cache
def _stand_ins(size: int) -> np.ndarray:
    # NumPy guarantees RandomState's stream across releases, which stored models depend on.
    return np.random.RandomState(0).normal(scale=0.2, size=(_STAND_INS, size))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _cosine(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return ratio(_dot(a, b), np.sqrt(_dot(a, a) * _dot(b, b)))
