"""What the tasks with yes-or-no labels share, and the first of them: matching."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pairflow.metrics.calibration import Calibration, platt_scaling, sigmoid, steady_threshold
from pairflow.metrics.measures import measure_binary
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.settings.candidates import TrainSettings

if TYPE_CHECKING:
    from torch import Tensor


class Binary(Task):
    label_kind = "binary"
    is_binary = True
    words: ClassVar[tuple[str, str]]
    """For the labels 0 and 1."""

    @classmethod
    def shortfall(cls, pairs: pd.DataFrame, fewest: int) -> str | None:
        no, yes = np.bincount(pairs["label"], minlength=2)
        if min(no, yes) >= fewest:
            return None
        return (
            f"has {yes:,} pairs labelled {cls.words[1]} and {no:,} labelled {cls.words[0]}. "
            f"Both classes are needed, at least {fewest} of each"
        )

    @property
    def choices(self) -> tuple[str, ...]:
        return "1", "0"

    @property
    def label_hint(self) -> str:
        return f"1 = {self.words[1]}, 0 = {self.words[0]}"

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        from torch.nn.functional import binary_cross_entropy_with_logits

        return binary_cross_entropy_with_logits(logits, targets, reduction="none")

    def boosting(self, targets: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
        return {"objective": "binary"}, targets

    def link(self, logits: np.ndarray) -> np.ndarray:
        return sigmoid(logits)

    def calibrate(
        self, logits: np.ndarray, identical: np.ndarray, targets: np.ndarray, goal: TrainSettings
    ) -> Calibration:
        scaled = platt_scaling(logits, targets)
        scores = self.scores(logits, identical, scaled)
        return replace(scaled, threshold=steady_threshold(targets, scores, goal))

    def columns(
        self, scores: np.ndarray, threshold: float | None
    ) -> tuple[ExtensionArray, np.ndarray]:
        return pd.array(says_yes(scores, threshold), dtype="Int8"), scores

    def verdict(self, label: Any) -> str:
        return self.words[int(label)]

    def mistakes(self, predictions: Predictions) -> np.ndarray:
        excess = says_yes(predictions.scores, predictions.threshold) - predictions.targets
        return np.select([excess > 0, excess < 0], ["false_positive", "false_negative"], "")

    def measure(self, metric: str, predictions: Predictions, repeats: np.ndarray | None) -> float:
        threshold = predictions.threshold or 0.0
        return measure_binary(metric, predictions.targets, predictions.scores, threshold, repeats)

    def defined_metrics(self, predictions: Predictions) -> tuple[str, ...]:
        has_both = 0 < predictions.targets.sum() < len(predictions.targets)
        return tuple(metric for metric in self.metrics if has_both or metric != "auc")


def says_yes(scores: np.ndarray, threshold: float | None) -> np.ndarray:
    assert threshold is not None, "calibration gives every yes-or-no model a threshold"
    return scores >= threshold


class Match(Binary):
    name = "match"
    meaning = "the probability that two questions mean the same"
    symmetric = True
    words = "different", "same"
    metrics: ClassVar[tuple[str, ...]] = (
        "f1",
        "precision",
        "recall",
        "accuracy",
        "auc",
        "calibration_error",
    )
    goals: ClassVar[tuple[str, ...]] = "f1", "accuracy", "auc"
    shown = "f1", "auc"
    watched = "auc"

    def scores(
        self, logits: np.ndarray, identical: np.ndarray, calibration: Calibration
    ) -> np.ndarray:
        """Texts that are equal after normalising match, whatever the model says."""
        return np.where(identical, 1.0, super().scores(logits, identical, calibration))
