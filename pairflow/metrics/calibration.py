"""From a model's logits to probabilities and labels."""

from dataclasses import dataclass

import numpy as np

from pairflow.metrics.measures import sweep
from pairflow.settings.candidates import TrainSettings

# In choosing a threshold, calibrated scores weigh as much as this many labels.
_WEIGHT_OF_SCORES = 10_000
_LEAST_SLOPE = 0.1  # for each standard deviation of the logits


@dataclass(frozen=True)
class Calibration:
    slope: float
    intercept: float
    threshold: float | None = None
    """Only yes-or-no tasks have one."""

    def rescale(self, logits: np.ndarray) -> np.ndarray:
        return self.slope * logits.astype(np.float64) + self.intercept


def platt_scaling(logits: np.ndarray, targets: np.ndarray) -> Calibration:
    """The targets are labels, or a teacher's probabilities."""
    from sklearn.linear_model import LogisticRegression

    column = np.tile(logits.astype(np.float64) / _spread(logits), 2)[:, None]
    # The slight penalty keeps the slope finite when the labels separate perfectly.
    platt = LogisticRegression(alpha=0.1).fit(
        column, np.repeat([1, 0], len(logits)), np.append(targets, 1 - targets)
    )
    return _rising(float(platt.coef_[0, 0]) / _spread(logits), float(platt.intercept_[0]), logits)


def least_squares(logits: np.ndarray, targets: np.ndarray) -> Calibration:
    design = np.column_stack([logits, np.ones(len(logits))])
    slope, intercept = np.linalg.lstsq(design, targets)[0].tolist()
    return _rising(slope, intercept, logits)


def _rising(slope: float, intercept: float, logits: np.ndarray) -> Calibration:
    """A line through the same middle that keeps the model's order.

    A fit would reverse it on a few unlucky pairs, or in an FAQ where most questions' best wrong
    wording beats their right one, and the worst entry would then come first.
    """
    raised = max(slope, _LEAST_SLOPE / _spread(logits))
    return Calibration(raised, intercept + (slope - raised) * float(logits.mean()))


def _spread(logits: np.ndarray) -> float:
    """1 for equal logits, whose slope nothing decides."""
    return float(logits.std()) if np.ptp(logits) > 1e-6 else 1.0


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def steady_threshold(labels: np.ndarray, scores: np.ndarray, goal: TrainSettings) -> float:
    """For calibrated scores. It does better on new pairs than the best one for these labels.

    That one chases the luck of the few labels near it, so each label is first drawn towards
    its score. A wanted precision or recall is a promise about the labels themselves.
    """
    if goal.constraint:
        return best_threshold(labels, scores, goal)
    trust = _WEIGHT_OF_SCORES / (_WEIGHT_OF_SCORES + len(labels))
    return best_threshold(trust * scores + (1 - trust) * labels, scores, goal)


def best_threshold(labels: np.ndarray, scores: np.ndarray, goal: TrainSettings) -> float:
    """Halfway between two distinct scores, so that ties are never cut."""
    levels, hits, false_alarms = sweep(labels, scores)
    precision, recall = hits / (hits + false_alarms), hits / hits[-1]
    if goal.wanted_precision:  # where no threshold reaches it, the nearest wins
        merit = np.where(precision >= goal.wanted_precision, 1 + recall, precision)
    elif goal.wanted_recall:
        merit = np.where(recall >= goal.wanted_recall, precision, -1)
    elif goal.select_by == "accuracy":
        merit = hits - false_alarms
    else:
        merit = hits / (hits + false_alarms + hits[-1])  # half of F1
    best = int(np.argmax(merit))
    return float(levels[best] + np.append(levels.astype(float), 0)[best + 1]) / 2
