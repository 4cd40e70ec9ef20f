"""From a model's logits to probabilities and labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pairflow.evaluation.metrics import sweep
from pairflow.settings.candidates import TrainSettings

# Scores are rounded before they meet the threshold, so that written files agree with their labels.
_DECIMALS = 6


@dataclass(frozen=True)
class Calibration:
    slope: float
    intercept: float
    threshold: float = 0.5

    @classmethod
    def fit(
        cls, logits: np.ndarray, identical: np.ndarray, labels: np.ndarray, goal: TrainSettings
    ) -> Self:
        """Platt scaling, and the threshold that best meets the goal."""
        from sklearn.linear_model import LogisticRegression

        # The slight penalty keeps the slope finite when the labels separate perfectly.
        spread = max(float(logits.std()), 1e-6)
        platt = LogisticRegression(C=10.0).fit(logits[:, None].astype(np.float64) / spread, labels)
        scaled = cls(float(platt.coef_[0, 0]) / spread, float(platt.intercept_[0]))
        threshold = best_threshold(labels, scaled.scores(logits, identical), goal)
        return replace(scaled, threshold=threshold)

    def scores(self, logits: np.ndarray, identical: np.ndarray) -> np.ndarray:
        """Texts that are equal after normalising match, whatever the model says."""
        probabilities = sigmoid(self.slope * logits.astype(np.float64) + self.intercept)
        return np.where(identical, 1.0, probabilities.round(_DECIMALS))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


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
    return float(levels[best] + np.append(levels, 0)[best + 1]) / 2
