"""Making unlabelled pairs that are like real ones: questions with their near neighbours."""

import numpy as np

from pairflow.features.neighbours import nearest, ngram_bags
from pairflow.text.sequences import Sequences

_NEIGHBOURS = 80
_MOST_QUERIES = 60_000
_RANDOM_SHARE = 0.1


def mine_pairs(
    sequences: Sequences,
    count: int,
    seed: int,
    threads: int = 1,
    roles: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Up to `count` distinct rows of two text numbers.

    Where the order of the texts matters, `roles` lists those that may come first and second.
    """
    generator = np.random.default_rng(seed)
    bags = ngram_bags(sequences)
    firsts, seconds = roles or (np.arange(len(sequences)),) * 2
    queries = generator.permutation(firsts)[:_MOST_QUERIES]
    found = nearest(bags[queries], bags[seconds], _NEIGHBOURS, threads)
    near = generator.permutation(found.nnz)[: 2 * count]  # some are repeats or mirror images
    drawn = generator.integers(
        [len(firsts), len(seconds)], size=(int(len(near) * _RANDOM_SHARE), 2)
    )
    a = np.append(queries[found.row[near]], firsts[drawn[:, 0]])
    pairs = np.column_stack([a, seconds[np.append(found.col[near], drawn[:, 1])]])
    pairs = np.unique(pairs if roles else np.sort(pairs, axis=1), axis=0)
    return generator.permutation(pairs[pairs[:, 0] != pairs[:, 1]])[:count]
