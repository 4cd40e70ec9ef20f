"""How questions hang together. Each function takes `ends`: two question numbers for each pair."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_FEWEST_PARTNERS_OF_A_STANDARD = 4


def connect(ends: np.ndarray, count: int) -> np.ndarray:
    """Each question's group: all that are linked to it through pairs."""
    graph = coo_array((np.ones(len(ends), dtype=bool), tuple(ends.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def in_big_groups(ends: np.ndarray, groups: np.ndarray, largest: float) -> np.ndarray:
    """Which pairs are in a group of more than `largest` pairs."""
    own = groups[ends[:, 0]]
    return np.bincount(own)[own] > largest


def find_standard_questions(ends: np.ndarray, count: int) -> np.ndarray:
    """Which questions have at least twice as many partners as most of their partners have.

    None has, unless they are in most of the pairs, as an FAQ's standard questions are.
    """
    links = _distinct(ends)
    own, other = np.concatenate([links, links[:, ::-1]]).T
    partners = np.bincount(own, minlength=count)
    lesser = np.bincount(own[partners[own] >= 2 * partners[other]], minlength=count)
    standard = (2 * lesser > partners) & (partners >= _FEWEST_PARTNERS_OF_A_STANDARD)
    return standard & (2 * standard[ends].any(axis=1).sum() > len(ends))


def cut_into_groups(ends: np.ndarray, count: int, largest: float, seed: int) -> np.ndarray:
    """Each question's group. Where most pairs hang together, the big groups are cut apart."""
    groups = connect(ends, count)
    oversized = in_big_groups(ends, groups, largest)
    if 2 * oversized.sum() <= len(ends):
        return groups
    import networkx

    graph = networkx.Graph(_distinct(ends[oversized]).tolist())
    # A high resolution gives many small communities, of which a fair sample can be held out.
    resolution = max(1.0, oversized.sum() / largest / 4)
    communities = networkx.community.louvain_communities(graph, resolution=resolution, seed=seed)
    for number, community in enumerate(communities):
        groups[list(community)] = count + number
    return np.unique(groups, return_inverse=True)[1]


def _distinct(ends: np.ndarray) -> np.ndarray:
    """In an order of their own, and without the pairs of a question with itself."""
    return np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1), axis=0)
