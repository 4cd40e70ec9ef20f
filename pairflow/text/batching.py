"""Running a network over texts of like length, so that little of its work is padding."""

from collections.abc import Callable

import numpy as np

# Small enough for a batch's states to stay in the processor's cache.
_BATCH_TOKENS = 1024


def by_length(run: Callable[[np.ndarray], np.ndarray], lengths: np.ndarray) -> np.ndarray:
    """`run`'s outputs for all rows, in their order. It is given the numbers of a few at a time."""
    order, outputs, start = np.argsort(-lengths, kind="stable"), [], 0
    while start < len(order):
        size = max(1, _BATCH_TOKENS // max(lengths[order[start]], 1))
        outputs.append(run(order[start : start + size]))
        start += size
    return np.concatenate(outputs)[np.argsort(order)]
