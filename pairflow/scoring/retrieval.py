"""Finding a question's likely matches: the nearest texts by spelling, and by meaning."""

import threading
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pairflow.features.neighbours import TEXTS_PER_NGRAM, BagIndex, Found
from pairflow.process import usable_cores
from pairflow.progress import say

MOST_EXACT = 30_000
"""Among so many texts, comparing with all takes no longer than building a shortcut and using it."""
# The more texts there are, the fewer a query is compared with by spelling, down to a floor.
_VISITS_IN_ALL, _LEAST_VISITS = 10**10, 10_000
# They find 95% and 92% of the nearest six, and the sparse one is built in under half the time.
_GRAPH: dict[str, Any] = {"connectivity": 16, "expansion_add": 64}
_SPARSE_GRAPH: dict[str, Any] = {"connectivity": 12, "expansion_add": 32}
_MOST_FOR_A_DENSE_GRAPH = 200_000
_EXACT_CELLS = 1 << 22  # similarities held at one time
_FEW_QUERIES = 50  # for which starting threads costs more than it saves


class Retriever:
    """Of some texts, given as their bags of n-grams and, if the model has any, their vectors."""

    def __init__(self, bags: csr_array, vectors: np.ndarray | None) -> None:
        is_exact = bags.shape[0] <= MOST_EXACT
        self._by_spelling = BagIndex(bags, MOST_EXACT if is_exact else TEXTS_PER_NGRAM)
        self._visits = max(_LEAST_VISITS, _VISITS_IN_ALL // max(bags.shape[0], 1))
        self._vectors, self._cores = vectors, usable_cores()
        self._graph = None if is_exact or vectors is None else _graph_of(vectors, self._cores)
        self._graph_lock = threading.Lock()  # USearch shares its buffers among callers

    def nearest(self, bags: csr_array, vectors: np.ndarray | None, count: int) -> list[Found]:
        """Up to `count` for each query, in each way that there is."""
        threads = self._cores if bags.shape[0] > _FEW_QUERIES else 1
        found = [self._by_spelling.nearest(bags, count, threads, self._visits)]
        if vectors is not None and self._vectors is not None:
            count = min(count, len(self._vectors))
            if self._graph is None:
                found.append(_compare_with_all(vectors, self._vectors, count))
            else:
                found.append(self._walk(self._graph, vectors, count, threads))
        return found

    def _walk(self, graph: Any, queries: np.ndarray, count: int, threads: int) -> Found:
        with self._graph_lock:
            near = graph.search(queries, count, threads=threads)
        counts = near.counts if len(queries) > 1 else np.array([len(near.keys)])
        filled = np.arange(near.keys.shape[-1]) < counts[:, None]
        keys, distances = (np.atleast_2d(each)[filled] for each in (near.keys, near.distances))
        return Found(np.nonzero(filled)[0], keys.astype(np.int64), 1 - distances)


def _compare_with_all(queries: np.ndarray, targets: np.ndarray, count: int) -> Found:
    step, columns, similarities = max(1, _EXACT_CELLS // len(targets)), [], []
    for start in range(0, len(queries), step):
        cosines = queries[start : start + step] @ targets.T
        best = np.sort(np.argpartition(cosines, -count)[:, -count:])
        cosines = np.take_along_axis(cosines, best, 1)
        order = np.argsort(-cosines, kind="stable")
        columns.append(np.take_along_axis(best, order, 1).ravel())
        similarities.append(np.take_along_axis(cosines, order, 1).ravel())
    rows = np.arange(len(queries)).repeat(count)
    return Found(rows, np.concatenate(columns), np.concatenate(similarities))


def _graph_of(vectors: np.ndarray, threads: int) -> Any:
    try:
        from usearch.index import Index
    except ModuleNotFoundError:  # a scoring machine need not have its 60 MB
        say("Comparing with every text, which is slow for so many. Run `pip install usearch`.")
        return None
    # Bytes are a quarter of the memory, and exact enough to choose candidates.
    effort = _GRAPH if len(vectors) <= _MOST_FOR_A_DENSE_GRAPH else _SPARSE_GRAPH
    graph = Index(ndim=vectors.shape[1], metric="cos", dtype="i8", expansion_search=16, **effort)
    graph.add(np.arange(len(vectors)), vectors, threads=threads)
    return graph
