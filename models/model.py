"""What a trainer is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.models.options import Candidate
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.workspace import Workspace


class Model(Protocol):
    """A trained model, in the form that is stored and scored with."""

    @property
    def kind(self) -> str:
        """Its stored form, which `stored.load_model` reads."""

    @property
    def uses_features(self) -> bool: ...

    @property
    def is_heavy(self) -> bool:
        """Whether it holds a pretrained transformer, which is a hundred times slower."""

    def logits(self, inputs: Inputs) -> np.ndarray: ...

    def save(self, folder: Path) -> None:
        """Into a folder that exists."""


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    targets: np.ndarray
    """From the labels, or a teacher's scores."""

    def take(self, rows: np.ndarray) -> Examples:
        return Examples(self.inputs.take(rows), self.targets[rows])

    def predictions(
        self, task: Task, scores: np.ndarray, threshold: float | None = None
    ) -> Predictions:
        return Predictions(task, self.targets, self.inputs.pairs.a, scores, threshold).deciding()


@dataclass(frozen=True)
class Parent:
    """The earlier model that a workspace starts from."""

    whole: Model
    """As it scores."""
    task: Task
    parts: list[Model]
    """The models that it consists of."""
    effort: float
    """The share of the usual training that is left to do: less, the more pairs it has seen."""


@dataclass(frozen=True)
class Job[Options: Candidate = Any]:
    candidate: Options
    task: Task
    train: Examples
    valid: Examples
    workspace: Workspace
    """It has the token vectors, and the relative path of a pretrained model starts there."""
    threads: int
    device: str
    progress: Callable[[int, int], None]
    """Called with the steps done and the steps planned."""
    record: Callable[[dict[str, float]], None]
    """Called with each point of the learning curve."""
    say: Callable[[str], None]
    labelled: int
    """How many of the user's own pairs there are to train on. They come first."""
    parent: Parent | None = None
    is_kept: bool = True
    """A model that only scores one fold of a cross-validation is not exported."""
    averaged: Sequence[Model] = ()
    """Such models. Given any, a network takes the mean of their weights and does not train."""

    @property
    def seed(self) -> int:
        return getattr(self.candidate, "seed", 0)

    def quality(self, valid_scores: np.ndarray) -> float:
        return self.valid.predictions(self.task, valid_scores).measure(self.task.watched)


@dataclass(frozen=True)
class Trained:
    model: Model
    candidate: Candidate
    """With the options that training filled in or searched for."""
