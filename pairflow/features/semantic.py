"""Distances between the questions as TF-IDF weighted bags of tokens and of their vectors."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from pairflow.features.ngrams import PairCounts, count_ngrams
from pairflow.features.surface import Features, ratio
from pairflow.text.pairs import TextPairs
from pairflow.text.sequences import Sequences
from pairflow.text.vectors import Vectors, Vocabulary

_STAND_INS = 1024
_BM25_K1, _BM25_B = 1.2, 0.75


@dataclass(frozen=True)
class Idf:
    """Inverse document frequencies. The last one is that of any unknown token."""

    vocabulary: Vocabulary
    weights: np.ndarray
    length: float
    """The mean number of tokens in a text."""

    @classmethod
    def fit(cls, sequences: Sequences) -> Self:
        count = len(sequences.types)
        occurrences = np.unique(sequences.owners * count + sequences.codes)
        documents = np.append(np.bincount(occurrences % count, minlength=count), 0)
        weights = np.log((len(sequences) + 1) / (documents + 1)) + 1
        return cls(Vocabulary(sequences.types), weights, float(sequences.lengths.mean()))

    def of(self, tokens: list[str]) -> np.ndarray:
        return self.weights[self.vocabulary.rows(tokens)]

    def weigh(self, pairs: TextPairs, style: str) -> tuple[PairCounts, np.ndarray]:
        """The pairs' token counts, and a weight for each of their columns."""
        return count_ngrams(pairs, style, 1), self.of(pairs.texts.tokens(style).types)

    def save(self, folder: Path, name: str) -> None:
        Vectors(self.vocabulary, self.weights).save(folder, name)
        np.save(folder / f"{name}-length.npy", self.length)

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        table = Vectors.load(folder, name)
        return cls(table.vocabulary, table.matrix, float(np.load(folder / f"{name}-length.npy")))


def tfidf_cosine(counts: PairCounts, weights: np.ndarray) -> np.ndarray:
    squares = weights**2
    norms = np.sqrt((counts.a.power(2) @ squares) * (counts.b.power(2) @ squares))
    return ratio(counts.a.multiply(counts.b) @ squares, norms)


def bm25(counts: PairCounts, weights: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """With each side as the query, as a share of the weight of its tokens.

    That leaves the order of one query's answers as it is, and lets one threshold serve all.
    """

    def share(query: csr_array, answer: csr_array) -> np.ndarray:
        damping = _BM25_K1 * (1 - _BM25_B + _BM25_B * answer.sum(axis=1) / length)
        found = answer.copy()
        found.data = found.data / (found.data + np.repeat(damping, np.diff(found.indptr)))
        return (_BM25_K1 + 1) * ratio(query.multiply(found) @ weights, query @ weights)

    return share(counts.a, counts.b), share(counts.b, counts.a)


def lexical_similarity(
    method: str, counts: PairCounts, weights: np.ndarray, length: float, symmetric: bool
) -> np.ndarray:
    """`method` is tfidf or bm25, whose query is the first text, or if `symmetric` each in turn."""
    if method == "tfidf":
        return tfidf_cosine(counts, weights)
    forwards, backwards = bm25(counts, weights, length)
    return (forwards + backwards) / 2 if symmetric else forwards


def tfidf(name: str, counts: PairCounts, weights: np.ndarray) -> Features:
    yield f"{name}_tfidf_cosine", tfidf_cosine(counts, weights)
    shared = counts.shared @ weights
    a, b = counts.a @ weights, counts.b @ weights
    yield f"{name}_tfidf_shared", (ratio(shared, a), ratio(shared, b))


def vector_distances(
    name: str, counts: PairCounts, weights: np.ndarray, vectors: np.ndarray
) -> Features:
    """`vectors` has a row for each column of the counts."""
    weighted = vectors * weights[:, None]

    def mean(bags: csr_array) -> np.ndarray:
        return ratio(bags @ weighted, (bags @ weights)[:, None])

    a, b = mean(counts.a), mean(counts.b)
    yield from distances(name, a, b)
    only_a, only_b = (counts.a - counts.shared) @ weighted, (counts.b - counts.shared) @ weighted
    yield f"{name}_unique_cosine", _cosine(only_a, only_b)


def distances(name: str, a: np.ndarray, b: np.ndarray) -> Features:
    gaps = np.abs(a - b)
    yield f"{name}_cosine", _cosine(a, b)
    yield f"{name}_manhattan", gaps.sum(axis=1)
    yield f"{name}_euclidean", np.sqrt(_dot(gaps, gaps))
    yield f"{name}_minkowski", np.cbrt(_dot(gaps * gaps, gaps))
    yield f"{name}_canberra", ratio(gaps, np.abs(a) + np.abs(b)).sum(axis=1)


def look_up(vectors: Vectors, sequences: Sequences) -> np.ndarray:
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
