"""A weighted sum of a few candidates' logits."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.models.model import Model
from pairflow.models.stored.kinds import load_model, save_model


@dataclass(frozen=True)
class Ensemble:
    members: dict[str, Model]
    weights: list[float]
    intercept: float
    kind = "ensemble"

    @property
    def uses_features(self) -> bool:
        return any(member.uses_features for member in self.members.values())

    @property
    def is_heavy(self) -> bool:
        return any(member.is_heavy for member in self.members.values())

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.combine({name: member.logits(inputs) for name, member in self.members.items()})

    def combine(self, logits: dict[str, np.ndarray]) -> np.ndarray:
        return np.stack([logits[name] for name in self.members], -1) @ self.weights + self.intercept

    def save(self, folder: Path) -> None:
        recipe = {"members": [*self.members], "weights": self.weights, "intercept": self.intercept}
        (folder / "blend.json").write_text(json.dumps(recipe))
        for number, member in enumerate(self.members.values()):
            save_model(member, folder / str(number))

    @classmethod
    def load(cls, folder: Path) -> Self:
        recipe = json.loads((folder / "blend.json").read_bytes())
        members = {name: load_model(folder / str(n)) for n, name in enumerate(recipe["members"])}
        return cls(members, recipe["weights"], recipe["intercept"])
