"""What a trainer is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.settings.candidates import Candidate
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

    def predictions(
        self, task: Task, scores: np.ndarray, threshold: float | None = None
    ) -> Predictions:
        return Predictions(task, self.targets, self.inputs.pairs.a, scores, threshold)


@dataclass(frozen=True)
class Job:
    candidate: Candidate
    task: Task
    train: Examples
    valid: Examples
    vectors_folder: Path
    workspace: Workspace
    """Where the relative path of a pretrained model starts."""
    seed: int
    threads: int
    device: str
    progress: Callable[[int, int], None]
    """Called with the steps done and the steps planned."""
    record: Callable[[dict[str, float]], None]
    """Called with each point of the learning curve."""
    say: Callable[[str], None]

    def quality(self, valid_scores: np.ndarray) -> float:
        return self.valid.predictions(self.task, valid_scores).measure(self.task.watched)


@dataclass(frozen=True)
class Trained:
    model: Model
    candidate: Candidate
    """With the options that training filled in or searched for."""
