"""Saving and loading a model of any kind, or a blend of them.

Nothing is unpickled, and no stored name is imported.
"""

import json
import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.models.model import Model

if TYPE_CHECKING:
    from pairflow.features.featurizer import Featurizer

_KINDS = {
    "borrowed": "pairflow.models.stored.borrowed:Borrowed",
    "network": "pairflow.models.stored.network:ExportedNetwork",
    "trees": "pairflow.models.stored.trees:Trees",
    "lexical": "pairflow.models.stored.lexical:Lexical",
    "cosine": "pairflow.models.stored.cosine:Cosine",
    "token_cosine": "pairflow.models.stored.cosine:TokenCosine",
    "bi_encoder": "pairflow.models.stored.bi_encoder:ExportedBiEncoder",
    "cascade": "pairflow.models.stored.cascade:Cascade",
    "ensemble": "pairflow.models.stored.kinds:Ensemble",
}


def save_model(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "model.json").write_text(json.dumps({"kind": model.kind}))
    model.save(folder)


def load_model(folder: Path) -> Model:
    kind = json.loads((folder / "model.json").read_bytes())["kind"]
    return pkgutil.resolve_name(_KINDS[kind]).load(folder)


def load_tables(model: Model, folder: Path) -> Featurizer | None:
    """The feature tables, if the model has any use for them."""
    if not model.uses_features:
        return None
    from pairflow.features.featurizer import Featurizer

    return Featurizer.load(folder)


@dataclass(frozen=True)
class Ensemble:
    """A weighted sum of a few candidates' logits."""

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
