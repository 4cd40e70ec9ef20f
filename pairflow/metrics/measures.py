"""How well scores tell the pairs labelled 1 from those labelled 0, and how sure that is.

The tests hold these equal to scikit-learn's, which take 20 to 80 times as long on 4,000 pairs:
too slow for the thousands of resamples behind a leaderboard.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

_CALIBRATION_BINS = 10
_CURVE_POINTS = 100
_RESAMPLES = 500


def measure_binary(
    metric: str,
    labels: np.ndarray,
    scores: np.ndarray,
    threshold: float,
    repeats: np.ndarray | None = None,
) -> float:
    """`repeats` says how many times each pair counts."""
    if metric == "auc":
        return auc(labels, scores, repeats)
    if metric == "calibration_error":
        return calibration_error(labels, scores)
    rejections, false_alarms, misses, hits = confusion(labels, scores >= threshold, repeats)
    right, out_of = {
        "f1": (2 * hits, 2 * hits + false_alarms + misses),
        "precision": (hits, hits + false_alarms),
        "recall": (hits, hits + misses),
        "accuracy": (hits + rejections, hits + rejections + false_alarms + misses),
    }[metric]
    return right / max(out_of, 1)


def confusion(
    labels: np.ndarray, predicted: np.ndarray, repeats: np.ndarray | None = None
) -> list[int]:
    """True negatives, false positives, false negatives and true positives."""
    return np.bincount(2 * labels.astype(np.int64) + predicted, repeats, minlength=4).tolist()


def auc(labels: np.ndarray, scores: np.ndarray, repeats: np.ndarray | None = None) -> float:
    _, hits, false_alarms = sweep(labels, scores, repeats)
    area = np.trapezoid(np.append(0, hits), np.append(0, false_alarms))
    return float(area / max(hits[-1] * false_alarms[-1], 1))


def sweep(
    labels: np.ndarray, scores: np.ndarray, repeats: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores, falling, with the true and false positives at or above each."""
    negated, positions = np.unique(-scores, return_inverse=True)
    hits = np.cumsum(np.bincount(positions, labels if repeats is None else labels * repeats))
    return -negated, hits, np.cumsum(np.bincount(positions, repeats)) - hits


def calibration_error(labels: np.ndarray, scores: np.ndarray) -> float:
    """The mean gap between score and share of matches, over ten equal ranges of score."""
    bins = np.minimum(scores * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    return float(np.abs(np.bincount(bins, weights=scores - labels)).sum() / len(labels))


def precision_recall(labels: np.ndarray, scores: np.ndarray) -> list[dict[str, float]]:
    """At evenly spaced levels of recall."""
    _, hits, false_alarms = sweep(labels, scores)
    points = np.unique(np.searchsorted(hits, np.linspace(1, hits[-1], _CURVE_POINTS)))
    curve = pd.DataFrame({"recall": hits / hits[-1], "precision": hits / (hits + false_alarms)})
    return curve.iloc[points].round(4).to_dict("records")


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
