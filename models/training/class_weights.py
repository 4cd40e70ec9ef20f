"""How much a pair labelled 1 counts in the loss, against 1 for the others."""

import numpy as np

from pairflow.models.options import FittedOptions

_BOOST_CAP = 3.0
_BOOST_MEMORY = 0.5


class ClassWeights:
    def __init__(self, candidate: FittedOptions, targets: np.ndarray) -> None:
        self._boosted = candidate.class_weights == "boosted"
        self._accuracies = np.ones(2)
        self.positive = 1.0
        if candidate.class_weights == "fixed":
            self.positive = candidate.positive_weight or float(1 / targets.mean() - 1)

    def of(self, targets: np.ndarray) -> np.ndarray:
        if self.positive == 1:  # always so where the labels are not yes or no
            return np.ones(len(targets))
        return 1 + (self.positive - 1) * targets

    def update(self, labels: np.ndarray, logits: np.ndarray) -> None:
        """Weight boosting: the label that validates worse counts for more in the next epoch."""
        if not self._boosted:
            return
        right = (logits > 0) == labels
        latest = np.array([right[labels == label].mean() for label in (0, 1)])
        self._accuracies = _BOOST_MEMORY * self._accuracies + (1 - _BOOST_MEMORY) * latest
        negative, positive = 1 / np.maximum(self._accuracies, 1 / _BOOST_CAP)
        self.positive = float(positive / negative)
