"""Making unlabelled pairs that are like real ones: questions with their near neighbours."""

import numpy as np

from pairflow.features.ngrams import count_by_text
from pairflow.features.semantic import Rarity
from pairflow.text.sequences import Sequences

# Neighbours are sought within random blocks, which keeps the work linear in the questions.
_BLOCK = 16_000
_QUERIES = 500
_NEIGHBOURS = 40
_RANDOM_SHARE = 0.1


def mine_pairs(sequences: Sequences, count: int, seed: int) -> np.ndarray:
    """Up to `count` distinct rows of two text numbers."""
    from sklearn.preprocessing import normalize

    generator = np.random.default_rng(seed)
    weights = Rarity.fit(sequences).of(sequences.types).astype(np.float32)
    bags = normalize(count_by_text(sequences, 1)[1].multiply(weights).tocsr())
    texts = generator.permutation(len(sequences))[: max(count, _BLOCK)]
    each = -(-count // len(texts)) + 1
    found = [generator.integers(len(sequences), size=(int(count * _RANDOM_SHARE), 2))]
    for block in np.array_split(texts, -(-len(texts) // _BLOCK)):
        reach = min(max(_NEIGHBOURS, each), len(block) - 1)
        candidates = bags[block]
        for start in range(0, len(block), _QUERIES):
            queries = block[start : start + _QUERIES]
            distances = -(candidates @ bags[queries].T.toarray()).T.copy()
            nearest = np.argpartition(distances, reach, axis=1)[:, : reach + 1]
            partners = block[generator.permuted(nearest, axis=1)[:, :each]]
            found.append(np.column_stack([queries.repeat(partners.shape[1]), partners.ravel()]))
    pairs = np.unique(np.sort(np.concatenate(found), axis=1), axis=0)
    return generator.permutation(pairs[pairs[:, 0] != pairs[:, 1]])[:count]
