"""Making unlabelled pairs that are like real ones: questions with their near neighbours."""

import numpy as np

from pairflow.features.neighbours import nearest, ngram_bags
from pairflow.text.sequences import Sequences

_NEIGHBOURS = 80
_MOST_QUERIES = 60_000
_RANDOM_SHARE = 0.1


def mine_pairs(sequences: Sequences, count: int, seed: int, threads: int = 1) -> np.ndarray:
    """Up to `count` distinct rows of two text numbers."""
    generator = np.random.default_rng(seed)
    bags = ngram_bags(sequences)
    queries = generator.permutation(len(sequences))[:_MOST_QUERIES]
    found = nearest(bags[queries], bags, _NEIGHBOURS, threads)
    near = generator.permutation(found.nnz)[: 2 * count]  # some are repeats or mirror images
    at_random = generator.integers(len(sequences), size=(int(len(near) * _RANDOM_SHARE), 2))
    pairs = np.concatenate(
        [np.column_stack([queries[found.row[near]], found.col[near]]), at_random]
    )
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    return generator.permutation(pairs[pairs[:, 0] != pairs[:, 1]])[:count]
