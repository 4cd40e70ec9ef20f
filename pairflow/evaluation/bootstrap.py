"""How much of a figure, or of a difference between two models, is noise."""

import numpy as np

from pairflow.evaluation.metrics import measure_one

Predictions = tuple[np.ndarray, float]
"""A model's scores, and its threshold."""

_RESAMPLES = 500


def interval(
    metric: str, labels: np.ndarray, model: Predictions, baseline: Predictions | None = None
) -> tuple[float, float]:
    """The 95% interval of the model's metric, or of its lead over a baseline on the same pairs."""
    # Pairs that look alike to the metric are resampled as one cell, which is far quicker.
    models = [model] if baseline is None else [model, baseline]
    seen = [s.round(3) if metric == "auc" else (s >= threshold) * 1.0 for s, threshold in models]
    cells, counts = np.unique(np.column_stack([labels, *seen]), axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(labels), counts / len(labels), _RESAMPLES)
    values = np.array(
        [[measure_one(metric, cells[:, 0], s, 0.5, draw) for s in cells.T[1:]] for draw in draws]
    )
    low, high = np.quantile(values[:, 0] - values[:, 1:].sum(axis=1), [0.025, 0.975])
    return float(low), float(high)
