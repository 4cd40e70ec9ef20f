"""Finding the texts that are spelled most alike, in time linear in their number."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from pairflow.text.sequences import Sequences

TEXTS_PER_NGRAM = 2_000
"""The index lists an n-gram under no more texts than this: those in which it weighs most."""
_WEIGHT_OF_PAIRS = 0.5
# The index misses part of each similarity, so some more of its best are measured in full.
_SPARE_CANDIDATES = 50
CHUNK_QUERIES = 1_000
_BLOCK_TEXTS = 50_000


class Found(NamedTuple):
    """The nearest targets (columns) of some queries (rows), by query and then the best first."""

    rows: np.ndarray
    columns: np.ndarray
    similarities: np.ndarray


class Spelling:
    """Texts as bags of tokens and pairs of tokens, weighted by how rare those are among them."""

    def __init__(self, sequences: Sequences) -> None:
        self._codes = {token: code for code, token in enumerate(sequences.types)}
        self._ngrams = distinct(self._find_ngrams(sequences)[1])
        indices, offsets = self._columns(sequences)
        counts = np.bincount(indices, minlength=len(self._ngrams))
        # The root, since plain IDF gives too much say to typos and stray words.
        self._weights = np.sqrt(np.log((len(sequences) + 1) / counts)).astype(np.float32)
        self._weights[self._ngrams >= len(self._codes)] *= _WEIGHT_OF_PAIRS
        self.bags = self._weigh(indices, offsets)
        """A row of unit length for each text. The product of two rows is their similarity."""

    def bags_of(self, sequences: Sequences) -> csr_array:
        """The same for other texts, without the n-grams that only they have."""
        return self._weigh(*self._columns(sequences))

    def _find_ngrams(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """The text of each n-gram of known tokens, and a number that stands for the n-gram."""
        known = np.array([self._codes.get(token, -1) for token in sequences.types], dtype=np.int64)
        codes, owners = known[sequences.codes], sequences.owners.astype(np.int32)
        alone = codes >= 0
        paired = alone[:-1] & alone[1:] & (owners[:-1] == owners[1:])
        pairs = (codes[:-1][paired] + 1) * len(self._codes) + codes[1:][paired]
        return np.append(owners[alone], owners[1:][paired]), np.append(codes[alone], pairs)

    def _columns(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """Each text's distinct n-grams, end to end, and where each text's start."""
        width, indices, counts = max(len(self._ngrams), 1), [np.empty(0, np.int32)], [[0]]
        for start in range(0, len(sequences), _BLOCK_TEXTS):  # all at once would take gigabytes
            block = np.arange(start, min(start + _BLOCK_TEXTS, len(sequences)))
            part = sequences if len(block) == len(sequences) else sequences.take(block)
            owners, ngrams = self._find_ngrams(part)
            columns = np.searchsorted(self._ngrams, ngrams).clip(max=width - 1)
            cells = distinct((owners * np.int64(width) + columns)[self._ngrams[columns] == ngrams])
            indices.append((cells % width).astype(np.int32))
            counts.append(np.bincount(cells // width, minlength=len(block)).tolist())
        return np.concatenate(indices), np.concatenate(counts).cumsum(dtype=np.int32)

    def _weigh(self, indices: np.ndarray, offsets: np.ndarray) -> csr_array:
        weights, sizes = self._weights[indices], np.diff(offsets)
        squares = np.add.reduceat(weights**2, offsets[:-1][sizes > 0])
        weights /= np.repeat(np.sqrt(squares), sizes[sizes > 0])
        return csr_array((weights, indices, offsets), shape=(len(sizes), len(self._ngrams)))


class BagIndex:
    """Lists the bags that have each n-gram."""

    def __init__(self, bags: csr_array, texts_per_ngram: int = TEXTS_PER_NGRAM) -> None:
        self._bags, self._lists = bags, csr_matrix(bags.T.tocsr())
        ends, weights = self._lists.indptr, self._lists.data
        common = np.flatnonzero(np.diff(ends) > texts_per_ngram)
        for listed in (weights[ends[ngram] : ends[ngram + 1]] for ngram in common):
            listed[np.argsort(-listed, kind="stable")[texts_per_ngram:]] = 0
        self._lists.eliminate_zeros()
        self._is_whole = not len(common)

    def nearest(
        self, queries: csr_array, count: int, threads: int = 1, most_visits: int | None = None
    ) -> Found:
        """`most_visits` limits how many listed bags a query meets in an index that is not whole."""
        asked = queries if self._is_whole or not most_visits else self._rarest(queries, most_visits)
        shortlist = count if self._is_whole else count + _SPARE_CANDIDATES
        found = sp_matmul_topn(csr_matrix(asked), self._lists, shortlist, n_threads=threads)
        rows = np.repeat(np.arange(queries.shape[0]), np.diff(found.indptr))
        columns, similarities = found.indices[: len(rows)], found.data[: len(rows)]
        if not self._is_whole:
            similarities = queries[rows].multiply(self._bags[columns]).sum(axis=1)
        order = np.lexsort((columns, -similarities, rows))
        kept = order[np.arange(len(rows)) - found.indptr[rows] < count]
        return Found(rows[kept], columns[kept], similarities[kept])

    def _rarest(self, queries: csr_array, most_visits: int) -> csr_array:
        """Each query with only its weightiest n-grams."""
        rows = np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))
        order = np.lexsort((-queries.data, rows))
        ends, ngrams = self._lists.indptr, queries.indices[order]
        before = np.append(0, np.cumsum(ends[ngrams + 1] - ends[ngrams]))
        rarest = queries.copy()
        rarest.data[order[before[:-1] - before[queries.indptr[rows]] >= most_visits]] = 0
        rarest.eliminate_zeros()
        return rarest


def ngram_bags(sequences: Sequences) -> csr_array:
    return Spelling(sequences).bags


def nearest(
    queries: csr_array,
    targets: csr_array,
    count: int,
    threads: int = 1,
    texts_per_ngram: int = TEXTS_PER_NGRAM,
) -> coo_array:
    """The similarity of each query (row) to its `count` nearest targets (columns), best first."""
    shape = queries.shape[0], targets.shape[0]
    if not (queries.nnz and targets.nnz):
        return coo_array(shape)
    index, chunks = BagIndex(targets, texts_per_ngram), []
    for start in range(0, shape[0], CHUNK_QUERIES):
        found = index.nearest(queries[start : start + CHUNK_QUERIES], count, threads)
        chunks.append(found._replace(rows=found.rows + start))
    rows, columns, similarities = map(np.concatenate, zip(*chunks, strict=True))
    return coo_array((similarities, (rows, columns)), shape=shape)


def distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose hash table is many times slower on millions of numbers."""
    values = np.sort(values)
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


def places_in_rows(rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order by row and then by falling value, and each entry's place in its row, from 0."""
    order = np.lexsort((-values, rows))
    return order, np.arange(len(order)) - np.searchsorted(rows[order], rows[order])


def spread_out(order: np.ndarray, links: csr_array) -> np.ndarray:
    """Those of `order` that have no link to one taken before them. `links` is symmetric."""
    covered = np.zeros(links.shape[0], dtype=bool)
    taken = []
    for item in order.tolist():
        if not covered[item]:
            taken.append(item)
            covered[links.indices[links.indptr[item] : links.indptr[item + 1]]] = True
    return np.array(taken, dtype=np.int64)
