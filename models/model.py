"""What a trainer is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.settings.candidates import Candidate


class Model(Protocol):
    """A trained model, in the form that is stored and scored with."""

    @property
    def kind(self) -> str:
        """Its stored form, which `stored.load_model` reads."""

    @property
    def uses_features(self) -> bool: ...

    def logits(self, inputs: Inputs) -> np.ndarray: ...

    def save(self, folder: Path) -> None:
        """Into a folder that exists."""


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    targets: np.ndarray
    """Labels, or a teacher's probabilities."""


@dataclass(frozen=True)
class Job:
    candidate: Candidate
    train: Examples
    valid: Examples
    vectors_folder: Path
    seed: int
    threads: int
    device: str
    progress: Callable[[int, int], None]
    """Called with the steps done and the steps planned."""
    record: Callable[[dict[str, float]], None]
    """Called with each point of the learning curve."""
