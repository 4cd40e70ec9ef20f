"""How much of a figure, or of a difference between two models, is noise."""

from collections.abc import Callable

import numpy as np

_RESAMPLES = 500


def interval(figure: Callable[[np.ndarray], float], units: np.ndarray) -> tuple[float, float]:
    """The 95% interval of a figure, which is given how many times each pair counts.

    Pairs with the same number in `units` are drawn together.
    """
    distinct, places = np.unique(units, return_inverse=True)
    count, generator = len(distinct), np.random.default_rng(0)
    values = [
        figure(np.bincount(generator.integers(count, size=count), minlength=count)[places])
        for _ in range(_RESAMPLES)
    ]
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)
