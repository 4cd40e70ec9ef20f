"""Which of the user's classes a pair is in."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pairflow.data.labels import class_key
from pairflow.metrics.calibration import Calibration
from pairflow.metrics.measures import auc, calibration_error
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.settings.candidates import TrainSettings

if TYPE_CHECKING:
    from torch import Tensor

_MOST_CLASSES = 100


@dataclass(frozen=True)
class Classify(Task):
    """Targets and scores have a column for each class. A class new since training has none."""

    classes: list[str]
    """The commonest first, each in its commonest spelling."""

    name = "classify"
    meaning = "a pair's likeliest class, and that class's probability"
    label_kind = "class"
    symmetric = False
    metrics = "accuracy", "macro_f1", "auc", "calibration_error"
    goals = "accuracy", "macro_f1"
    shown = "accuracy", "macro_f1"
    watched = "auc"

    @classmethod
    def fit(cls, labels: pd.Series) -> Self:
        return cls(_commonest_first(cls.respell(labels)))

    @classmethod
    def respell(cls, labels: pd.Series) -> pd.Series:
        spellings = _commonest_first(labels)
        usual = {class_key(spelling): spelling for spelling in reversed(spellings)}
        return labels.map({spelling: usual[class_key(spelling)] for spelling in spellings})

    @classmethod
    def shortfall(cls, pairs: pd.DataFrame, fewest: int) -> str | None:
        counts = pairs["label"].value_counts().groupby(class_key).sum()
        if len(counts) > _MOST_CLASSES:
            return (
                f"has {len(counts):,} classes, and the limit is {_MOST_CLASSES}. "
                "For grades, use the task regress"
            )
        if fewest and (counts >= fewest).sum() < 2:
            return f"needs two classes with at least {fewest} pairs each"
        return None

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self.classes)

    @property
    def label_hint(self) -> str:
        return "the pair's class"

    def targets(self, labels: pd.Series) -> np.ndarray:
        codes, spellings = pd.factorize(labels)
        known = [class_key(name) for name in self.classes]
        rows = [[class_key(spelling) == key for key in known] for spelling in spellings]
        return np.array(rows, dtype=np.float64).reshape(-1, len(known))[codes]

    def foreign_labels(self, labels: pd.Series) -> pd.Series:
        return labels[~self.targets(labels).any(axis=1)]

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return -(targets * logits.log_softmax(dim=1)).sum(dim=1)

    def boosting(self, targets: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
        return {"objective": "multiclass", "num_class": self.outputs}, targets.argmax(axis=1)

    def link(self, logits: np.ndarray) -> np.ndarray:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def calibrate(
        self, logits: np.ndarray, identical: np.ndarray, targets: np.ndarray, goal: TrainSettings
    ) -> Calibration:
        """Temperature scaling."""
        from scipy.optimize import minimize_scalar

        def loss(slope: float) -> float:
            return -(targets * np.log(self.link(slope * logits.astype(float)) + 1e-12)).sum()

        return Calibration(float(minimize_scalar(loss, bounds=(0.05, 20)).x), 0.0)

    def columns(
        self, scores: np.ndarray, threshold: float | None
    ) -> tuple[ExtensionArray, np.ndarray]:
        names = np.array(self.classes, dtype=object)[scores.argmax(axis=1)]
        return pd.array(names, dtype="str"), scores.max(axis=1)

    def levels(self, scores: np.ndarray) -> np.ndarray:
        """The probability of any class but the commonest, which moves with the mix of classes."""
        return 1 - scores[:, 0]

    def certainty(self, scores: np.ndarray) -> np.ndarray:
        return scores.max(axis=1)

    def gaps(self, targets: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return 1 - (targets * scores).sum(axis=1)

    def mistakes(self, predictions: Predictions) -> np.ndarray:
        return np.where(_is_right(predictions), "", "wrong_class")

    def measure(self, metric: str, predictions: Predictions, repeats: np.ndarray | None) -> float:
        targets, scores, right = predictions.targets, predictions.scores, _is_right(predictions)
        weights = np.ones(len(right)) if repeats is None else repeats
        if metric == "accuracy":
            return float(np.average(right, weights=weights))
        if metric == "calibration_error":
            return calibration_error(right, scores.max(axis=1))
        labelled = weights @ targets
        if metric == "auc":  # each class against the rest
            areas = [auc(targets[:, c], scores[:, c], repeats) for c in np.flatnonzero(labelled)]
            return float(np.mean(areas or [0]))
        chosen = np.bincount(scores.argmax(axis=1), weights, minlength=self.outputs)
        hits, present = (weights * right) @ targets, labelled + chosen > 0
        has_foreign = labelled.sum() < weights.sum()  # those count as one class, with an F1 of 0
        f1 = 2 * hits[present] / (labelled + chosen)[present]
        return float(f1.sum() / (len(f1) + has_foreign))

    def defined_metrics(self, predictions: Predictions) -> tuple[str, ...]:
        has_two = predictions.targets.any(axis=0).sum() > 1
        return tuple(metric for metric in self.metrics if has_two or metric != "auc")


def _commonest_first(labels: pd.Series) -> list[str]:
    counts = labels.value_counts().sort_index()
    return counts.sort_values(ascending=False, kind="stable").index.tolist()


def _is_right(predictions: Predictions) -> np.ndarray:
    chosen = predictions.scores.argmax(axis=1)
    return predictions.targets[np.arange(len(chosen)), chosen]
