"""What a run knows of each finished candidate."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel


class Result(BaseModel):
    """Kept in a folder of its own, with the bundle and each held-out part's logits and scores."""

    name: str
    architecture: str
    selected_by: str
    options: dict[str, Any]
    valid: dict[str, float]
    test: dict[str, float]
    threshold: float | None
    false_positives: int | None
    false_negatives: int | None
    """All three are None unless the labels are yes or no."""
    pairs_per_second: float
    train_seconds: float
    train_cpu_seconds: float
    curve: list[dict[str, float]]

    def folder(self, artifacts: Path) -> Path:
        return result_folder(artifacts, self.name)

    def logits(self, artifacts: Path, part: str) -> np.ndarray:
        return np.load(self.folder(artifacts) / f"{part}-logits.npy")

    def scores(self, artifacts: Path, part: str) -> np.ndarray:
        return np.load(self.folder(artifacts) / f"{part}-scores.npy")

    @classmethod
    def read(cls, artifacts: Path, name: str) -> Self:
        return cls.model_validate_json(
            (result_folder(artifacts, name) / "result.json").read_bytes()
        )


def result_folder(artifacts: Path, name: str) -> Path:
    return artifacts / "train" / name
