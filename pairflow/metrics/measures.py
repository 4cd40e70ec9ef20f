"""How well scores tell the pairs labelled 1 from those labelled 0.

The tests hold these equal to scikit-learn's, which take 20 to 80 times as long on 4,000 pairs:
too slow for the thousands of resamples behind a leaderboard.
"""

import numpy as np

_CALIBRATION_BINS = 10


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
