"""How alike two texts are, on the scale of the user's grades."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pairflow.metrics.calibration import Calibration, least_squares
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.settings.candidates import TrainSettings

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Regress(Task):
    """A logit is a grade in standard deviations from the mean, so any scale trains alike."""

    lowest: float
    highest: float
    mean: float
    spread: float

    name = "regress"
    meaning = "a grade of how alike two texts are, on the scale of the training labels"
    label_kind = "grade"
    symmetric = True
    metrics = "pearson", "spearman", "mse"
    goals = "pearson", "spearman"
    shown = "pearson", "spearman", "mse"
    watched = "pearson"
    wrong_from = 0.2

    @classmethod
    def fit(cls, labels: pd.Series) -> Self:
        return cls(*map(float, (labels.min(), labels.max(), labels.mean(), labels.std())))

    @classmethod
    def shortfall(cls, pairs: pd.DataFrame, fewest: int) -> str | None:
        grades = pairs["label"].nunique()
        if not fewest or (grades > 1 and len(pairs) >= 2 * fewest):
            return None
        return (
            f"has {len(pairs):,} pairs with {grades:,} distinct grades. "
            f"At least {2 * fewest} pairs are needed, with two grades"
        )

    @property
    def label_hint(self) -> str:
        return f"a grade from {self.lowest:g} to {self.highest:g}"

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (logits - self._standardise(targets)).square() / 2

    def boosting(self, targets: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
        return {"objective": "regression"}, self._standardise(targets)

    def link(self, logits: np.ndarray) -> np.ndarray:
        return self.mean + self.spread * logits

    def calibrate(
        self, logits: np.ndarray, identical: np.ndarray, targets: np.ndarray, goal: TrainSettings
    ) -> Calibration:
        return least_squares(logits, self._standardise(targets))

    def scores(
        self, logits: np.ndarray, identical: np.ndarray, calibration: Calibration
    ) -> np.ndarray:
        grades = super().scores(logits, identical, calibration).clip(self.lowest, self.highest)
        return np.where(identical, self.highest, grades)

    def columns(
        self, scores: np.ndarray, threshold: float | None
    ) -> tuple[ExtensionArray, np.ndarray]:
        return pd.array(scores, dtype="Float64"), scores

    def verdict(self, label: Any) -> str:
        return f"grade {label:.3g}"

    def levels(self, scores: np.ndarray) -> np.ndarray:
        return (scores - self.lowest) / (self.highest - self.lowest)

    def mistakes(self, predictions: Predictions) -> np.ndarray:
        kinds = np.where(predictions.scores > predictions.targets, "too_high", "too_low")
        gaps = self.gaps(predictions.targets, predictions.scores)
        return np.where(gaps > self.wrong_from, kinds, "")

    def measure(self, metric: str, predictions: Predictions, repeats: np.ndarray | None) -> float:
        both = np.stack([predictions.targets, predictions.scores])
        if repeats is not None:
            both = both.repeat(repeats, axis=1)
        if metric == "mse":
            return float(np.square(both[0] - both[1]).mean())
        if metric == "spearman":
            both = pd.DataFrame(both.T).rank().to_numpy().T
        return float(np.corrcoef(both)[0, 1]) if np.ptp(both, axis=1).all() else 0.0

    def defined_metrics(self, predictions: Predictions) -> tuple[str, ...]:
        return self.metrics if np.ptp(predictions.targets) else ("mse",)

    def _standardise(self, grades: Any) -> Any:
        return (grades - self.mean) / self.spread
