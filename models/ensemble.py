"""A weighted sum of a few candidates' logits."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.evaluation.calibration import sigmoid
from pairflow.features.inputs import Inputs
from pairflow.models.model import Examples, Model
from pairflow.models.stored import load_model, save_model

_FOLDS = 5
# A member has to lower the loss by this share to be worth its scoring time.
_LEAST_GAIN = 0.001


@dataclass(frozen=True)
class Ensemble:
    members: dict[str, Model]
    weights: list[float]
    intercept: float
    kind = "ensemble"

    @property
    def uses_features(self) -> bool:
        return any(member.uses_features for member in self.members.values())

    def logits(self, inputs: Inputs) -> np.ndarray:
        logits = np.column_stack([member.logits(inputs) for member in self.members.values()])
        return logits @ self.weights + self.intercept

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


def blend(models: dict[str, Model], valid: Examples, most: int) -> tuple[Ensemble, np.ndarray]:
    """The ensemble, and validation logits by which to judge it.

    Members and weights are learned from the validation pairs, which would flatter the ensemble
    on them. So each fold's logits come from a blend that was chosen on the other folds.
    """
    logits = np.column_stack([model.logits(valid.inputs) for model in models.values()])
    folds = np.arange(len(logits)) % _FOLDS
    held_out = np.empty(len(logits))
    for fold in range(_FOLDS):
        chosen, weights = _choose(logits[folds != fold], valid.targets[folds != fold], most)
        held_out[folds == fold] = logits[folds == fold][:, chosen] @ weights[:-1] + weights[-1]
    chosen, weights = _choose(logits, valid.targets, most)
    names = [list(models)[column] for column in chosen]
    members = {name: models[name] for name in names}
    return Ensemble(members, weights[:-1].tolist(), float(weights[-1])), held_out


def _choose(logits: np.ndarray, labels: np.ndarray, most: int) -> tuple[list[int], np.ndarray]:
    """Adds the most helpful column again and again. The weights end with the intercept."""
    chosen: list[int] = []
    loss, weights = np.inf, np.zeros(1)
    while len(chosen) < min(most, logits.shape[1]):
        others = [column for column in range(logits.shape[1]) if column not in chosen]
        trials = {column: _weigh(logits[:, [*chosen, column]], labels) for column in others}
        best = min(trials, key=lambda column: trials[column][0])
        if trials[best][0] > loss * (1 - _LEAST_GAIN):
            break
        chosen.append(best)
        loss, weights = trials[best]
    return chosen, weights


def _weigh(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """Logistic regression whose weights are not negative, drawn lightly towards equal shares."""
    from scipy.optimize import minimize

    members = logits.shape[1]
    design = np.column_stack([logits, np.ones(len(logits))])
    equal = np.append(np.full(members, 1 / members), 0)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        blended, offsets = design @ weights, weights - equal
        loss = (np.logaddexp(0, blended) - labels * blended).sum() + offsets @ offsets
        return loss, design.T @ (sigmoid(blended) - labels) + 2 * offsets

    result = minimize(objective, equal, jac=True, bounds=[(0, None)] * members + [(None, None)])
    return result.fun, result.x
