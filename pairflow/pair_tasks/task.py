"""What every task provides.

A pair's label becomes its *target*, a model gives *logits*, and calibration turns those into
*scores*. Targets and scores have the same form, so a teacher's scores can stand in for labels.
"""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pairflow.data.labels import LabelKind
from pairflow.metrics.calibration import Calibration
from pairflow.metrics.measures import interval
from pairflow.settings.candidates import TrainSettings

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Task(ABC):
    """Its fields are what it learned from the training labels."""

    name: ClassVar[str]
    meaning: ClassVar[str]
    """What a score is, to end the sentence "It gives ..."."""
    label_kind: ClassVar[LabelKind]
    is_binary: ClassVar[bool] = False
    """Whether labels are yes or no, and so models have a threshold."""
    symmetric: ClassVar[bool]
    metrics: ClassVar[tuple[str, ...]]
    goals: ClassVar[tuple[str, ...]]
    """The metrics that may pick the champion, the default first."""
    shown: ClassVar[tuple[str, ...]]
    watched: ClassVar[str]
    """The metric that stops training and breaks ties. It needs no calibration."""
    held_out_by_question: ClassVar[bool] = False
    """Whether first texts are the unit of splitting and resampling, and second ones may recur."""
    wrong_from: ClassVar[float] = 0.5
    """The gap beyond which a score contradicts its label."""

    @classmethod
    def fit(cls, labels: pd.Series) -> Self:
        return cls()

    @classmethod
    @abstractmethod
    def shortfall(cls, pairs: pd.DataFrame, fewest: int) -> str | None:
        """Why these labelled pairs are too alike to learn from or measure on, if they are."""

    @classmethod
    def respell(cls, labels: pd.Series) -> pd.Series:
        """With one spelling for each label."""
        return labels

    @classmethod
    def goal(cls, settings: TrainSettings) -> str:
        return settings.select_by or cls.goals[0]

    @classmethod
    def headline(cls, goal: str) -> list[str]:
        """The metrics that tables show."""
        return list(dict.fromkeys([goal, *cls.shown]))

    @property
    def outputs(self) -> int:
        """Logits for each pair. A single one has no axis of its own."""
        return 1

    @property
    def choices(self) -> tuple[str, ...]:
        """The labels that a person can give, if they can be listed."""
        return ()

    @property
    @abstractmethod
    def label_hint(self) -> str: ...

    def targets(self, labels: pd.Series) -> np.ndarray:
        return labels.to_numpy(np.float64)

    @abstractmethod
    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        """One for each pair."""

    @abstractmethod
    def boosting(self, targets: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
        """The same loss as LightGBM's parameters, and the targets in the form that it takes."""

    @abstractmethod
    def link(self, logits: np.ndarray) -> np.ndarray:
        """Scores, before calibration."""

    @abstractmethod
    def calibrate(
        self, logits: np.ndarray, identical: np.ndarray, targets: np.ndarray, goal: TrainSettings
    ) -> Calibration: ...

    def scores(
        self, logits: np.ndarray, identical: np.ndarray, calibration: Calibration
    ) -> np.ndarray:
        # Rounded before they meet a threshold, so that written files agree with their labels.
        return self.link(calibration.rescale(logits)).round(6)

    @abstractmethod
    def columns(
        self, scores: np.ndarray, threshold: float | None
    ) -> tuple[ExtensionArray, np.ndarray]:
        """The `label` and `score` that users get."""

    def verdict(self, label: Any) -> str:
        """A label in words."""
        return str(label)

    def levels(self, scores: np.ndarray) -> np.ndarray:
        """One number from 0 to 1 for each pair, whose distribution drift watches."""
        return scores

    def certainty(self, scores: np.ndarray) -> np.ndarray:
        return np.abs(self.levels(scores) - 0.5)

    def gaps(self, targets: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """How far each score is from its target, from 0 to 1."""
        return np.abs(self.levels(scores) - self.levels(targets))

    @abstractmethod
    def mistakes(self, predictions: Predictions) -> np.ndarray:
        """The kind of each pair's mistake, or "" where there is none."""

    @abstractmethod
    def measure(self, metric: str, predictions: Predictions, repeats: np.ndarray | None) -> float:
        """`repeats` says how many times each pair counts."""

    def deciding_rows(
        self, targets: np.ndarray, questions: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """The held-out pairs by which a model is calibrated and measured."""
        return np.arange(len(targets))

    def defined_metrics(self, predictions: Predictions) -> tuple[str, ...]:
        return self.metrics

    def can_compare_on(self, predictions: Predictions) -> bool:
        """Whether these pairs are varied enough to tell a better model from a worse."""
        return self.watched in self.defined_metrics(predictions)

    def foreign_labels(self, labels: pd.Series) -> pd.Series:
        """Those that no model of this task can give."""
        return labels[:0]

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name} | asdict(self)


@dataclass(frozen=True)
class Predictions:
    """A model's scores for some labelled pairs."""

    task: Task
    targets: np.ndarray
    questions: np.ndarray
    """A number for each pair's first text."""
    scores: np.ndarray
    threshold: float | None = None

    def measure(self, metric: str, repeats: np.ndarray | None = None) -> float:
        return self.task.measure(metric, self, repeats)

    def measure_all(self) -> dict[str, float]:
        return {metric: self.measure(metric) for metric in self.task.defined_metrics(self)}

    def interval(self, metric: str, baseline: Predictions | None = None) -> tuple[float, float]:
        """The 95% interval of the metric, or of the lead over a baseline on the same pairs."""

        def lead(repeats: np.ndarray) -> float:
            behind = baseline.measure(metric, repeats) if baseline else 0
            return self.measure(metric, repeats) - behind

        by_question = self.task.held_out_by_question
        return interval(lead, self.questions if by_question else np.arange(len(self.scores)))

    def deciding(self) -> Self:
        return self.take(self.task.deciding_rows(self.targets, self.questions, self.scores))

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            targets=self.targets[rows],
            questions=self.questions[rows],
            scores=self.scores[rows],
        )
