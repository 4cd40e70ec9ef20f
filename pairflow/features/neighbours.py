"""Finding the texts that are spelled most alike, in time linear in their number."""

import numpy as np
from scipy.sparse import coo_array, csr_array, csr_matrix, hstack
from sparse_dot_topn import sp_matmul_topn

from pairflow.features.ngrams import count_by_text
from pairflow.progress import Watch, unwatched
from pairflow.text.sequences import Sequences

TEXTS_PER_NGRAM = 2_000
"""The index lists an n-gram under no more texts than this: those in which it weighs most."""
_NGRAM_WEIGHTS = {1: 1.0, 2: 0.5}
# The index misses part of each similarity, so some more of its best are measured in full.
_SPARE_CANDIDATES = 50
_CHUNK_QUERIES = 1_000


def ngram_bags(sequences: Sequences) -> csr_array:
    """A row of unit length for each text. The product of two rows is their similarity."""
    blocks = []
    for n, weight in _NGRAM_WEIGHTS.items():
        present = count_by_text(sequences, n)[1].sign()
        # The root, since plain IDF gives too much say to typos and stray words.
        root_idf = np.sqrt(np.log((len(sequences) + 1) / present.sum(axis=0)))
        present.data *= weight * root_idf[present.indices]
        blocks.append(present)
    bags = hstack(blocks, format="csr")
    bags.data /= np.repeat(np.sqrt(bags.power(2).sum(axis=1)), np.diff(bags.indptr))
    return bags


def nearest(
    queries: csr_array,
    targets: csr_array,
    count: int,
    threads: int = 1,
    texts_per_ngram: int = TEXTS_PER_NGRAM,
    watch: Watch = unwatched,
) -> coo_array:
    """The similarity of each query (row) to its `count` nearest targets (columns), best first."""
    shape = queries.shape[0], targets.shape[0]
    if not (queries.nnz and targets.nnz):
        return coo_array(shape)
    index = csr_matrix(_largest_in_rows(targets.T.tocoo(), texts_per_ngram))
    shortlist = count + _SPARE_CANDIDATES
    chunks = []
    for start in range(0, shape[0], _CHUNK_QUERIES):
        chunk = queries[start : start + _CHUNK_QUERIES]
        found = sp_matmul_topn(csr_matrix(chunk), index, shortlist, n_threads=threads).tocoo()
        similarities = chunk[found.row].multiply(targets[found.col]).sum(axis=1)
        measured = coo_array((similarities, (found.row + start, found.col)), shape=shape)
        chunks.append(_largest_in_rows(measured, count))
        watch(chunk.shape[0] * count, (shape[0] - start - chunk.shape[0]) * count)
    values, rows, columns = map(
        np.concatenate, zip(*((c.data, c.row, c.col) for c in chunks), strict=True)
    )
    return coo_array((values, (rows, columns)), shape=shape)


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


def _largest_in_rows(matrix: coo_array, count: int) -> coo_array:
    order, places = places_in_rows(matrix.row, matrix.data)
    kept = order[places < count]
    return coo_array((matrix.data[kept], (matrix.row[kept], matrix.col[kept])), shape=matrix.shape)
