"""Dividing pairs into parts that share no question.

Pairs that are linked through their questions form a group, and a group goes to one part, drawn
from the hash of its first pair. A ledger of where each question went keeps every pair in its part
however the data grows. A pair that would join two parts is left out.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

PARTS = ("train", "valid", "test")
TRAIN, VALID, TEST, LEFT_OUT = 0, 1, 2, -1
_UNPLACED = -2
# A group that would fill more of a held-out part than this would dominate its metrics.
_LARGEST_HELD_OUT_SHARE = 0.25
_ALWAYS_SMALL_ENOUGH = 10


def split_pairs(
    ends: np.ndarray,
    questions: np.ndarray,
    fractions: tuple[float, float],
    seed: int,
    ledger: pd.Series,
) -> tuple[np.ndarray, pd.Series]:
    """Each pair's part, and the new ledger (question hash to part).

    `ends` has a row for each pair with two positions in `questions`, the hashes of the texts.
    `fractions` are the wanted shares of validation and test pairs.
    """
    parts = ledger.reindex(questions, fill_value=_UNPLACED).to_numpy(np.int8, copy=True)
    _spread(parts, ends)
    new_ends = ends[parts[ends[:, 0]] == _UNPLACED]
    if len(new_ends):
        smallest = min(filter(None, fractions), default=1.0)
        largest = max(_ALWAYS_SMALL_ENOUGH, _LARGEST_HELD_OUT_SHARE * smallest * len(ends))
        groups = _find_groups(new_ends, len(questions), largest, seed)
        drawn = _draw_parts(groups, new_ends, questions, fractions, largest, seed)
        parts = np.where(parts == _UNPLACED, drawn[groups], parts)
    first, second = parts[ends].T
    ledger = pd.concat([ledger[~ledger.index.isin(questions)], pd.Series(parts, index=questions)])
    return np.where(first == second, first, LEFT_OUT), ledger.sort_index().astype(np.int8)


def _spread(parts: np.ndarray, ends: np.ndarray) -> None:
    """Put new questions in the part of the placed questions that they are linked to."""
    placed = parts[ends] != _UNPLACED
    groups = _connect(ends[~placed.any(axis=1)], len(parts))
    links = ends[placed.sum(axis=1) == 1]
    known_first = parts[links[:, 0]] != _UNPLACED
    known, new = np.where(known_first[:, None], links, links[:, ::-1]).T
    inherited = np.full(len(parts), _UNPLACED, dtype=np.int8)
    linked, earliest = np.unique(groups[new], return_index=True)
    inherited[linked] = parts[known[earliest]]
    np.copyto(parts, inherited[groups], where=parts == _UNPLACED)


def _connect(ends: np.ndarray, count: int) -> np.ndarray:
    graph = coo_array((np.ones(len(ends), dtype=bool), tuple(ends.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _find_groups(ends: np.ndarray, count: int, largest: float, seed: int) -> np.ndarray:
    """Each question's group. Where most pairs hang together, the big groups are cut apart."""
    groups = _connect(ends, count)
    oversized = np.bincount(groups[ends[:, 0]])[groups[ends[:, 0]]] > largest
    if oversized.mean() <= 0.5:
        return groups
    import networkx

    graph = networkx.Graph(ends[oversized].tolist())
    # A high resolution gives many small communities, of which a fair sample can be held out.
    resolution = max(1.0, oversized.sum() / largest / 4)
    communities = networkx.community.louvain_communities(graph, resolution=resolution, seed=seed)
    for number, community in enumerate(communities):
        groups[list(community)] = count + number
    return np.unique(groups, return_inverse=True)[1]


def _draw_parts(
    groups: np.ndarray,
    ends: np.ndarray,
    questions: np.ndarray,
    fractions: tuple[float, float],
    largest: float,
    seed: int,
) -> np.ndarray:
    """Each group's part."""
    present, first_pair, sizes = np.unique(
        groups[ends[:, 0]], return_index=True, return_counts=True
    )
    hashes = questions[ends[first_pair]].sum(axis=1, dtype=np.uint64)
    draws = pd.util.hash_array(hashes + np.uint64(seed)) / 2.0**64
    valid, test = fractions
    drawn = np.select([sizes > largest, draws < valid, draws > 1 - test], [TRAIN, VALID, TEST])
    parts = np.full(groups.max() + 1, TRAIN, dtype=np.int8)
    parts[present] = drawn
    return parts
