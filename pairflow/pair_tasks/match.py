"""Whether two questions mean the same."""

import numpy as np

from pairflow.metrics.calibration import Calibration
from pairflow.pair_tasks.binary import Binary


class Match(Binary):
    name = "match"
    meaning = "the probability that two questions mean the same"
    symmetric = True
    words = "different", "same"
    metrics = "f1", "precision", "recall", "accuracy", "auc", "calibration_error"
    goals = "f1", "accuracy", "auc"
    shown = "f1", "auc"
    watched = "auc"

    def scores(
        self, logits: np.ndarray, identical: np.ndarray, calibration: Calibration
    ) -> np.ndarray:
        """Texts that are equal after normalising match, whatever the model says."""
        return np.where(identical, 1.0, super().scores(logits, identical, calibration))
