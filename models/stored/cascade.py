"""A fast model that hands the pairs of which it is unsure to a slow one."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.features.inputs import Inputs
from pairflow.metrics.calibration import Calibration
from pairflow.models.model import Model
from pairflow.models.stored.kinds import load_model, save_model

# The slow model's say fades out over this share of the band, so that rounding in the fast one's
# logit cannot make a score jump.
_FADE = 0.2
# The student keeps a say everywhere: it alone has seen most of the contrast pairs.
_MOST_SAY = 0.75


@dataclass(frozen=True)
class Handover:
    fast: Calibration
    slow: Calibration
    """They put the two models' logits on one scale."""
    centre: float
    band: float
    """The fast model is unsure of a pair whose margin is below this."""

    def margins(self, fast: np.ndarray) -> np.ndarray:
        """How far a logit is from the threshold, or the likeliest class from the next."""
        logits = self.fast.rescale(fast)
        if logits.ndim == 1:
            return np.abs(logits - self.centre)
        return np.diff(np.sort(logits)[:, -2:]).ravel()

    def shares(self, fast: np.ndarray) -> np.ndarray:
        """The slow model's say in each pair."""
        return _MOST_SAY * ((1 - self.margins(fast) / max(self.band, 1e-9)) / _FADE).clip(0, 1)

    def combine(self, fast: np.ndarray, slow: np.ndarray) -> np.ndarray:
        first = self.fast.rescale(fast)
        return first + (self.shares(fast) * (self.slow.rescale(slow) - first).T).T


@dataclass(frozen=True)
class Cascade:
    fast: Model
    slow: Model
    handover: Handover
    kind = "cascade"

    @property
    def uses_features(self) -> bool:
        return self.fast.uses_features or self.slow.uses_features

    @property
    def is_heavy(self) -> bool:
        return self.slow.is_heavy

    def logits(self, inputs: Inputs) -> np.ndarray:
        fast = self.fast.logits(inputs)
        slow, unsure = np.zeros(fast.shape), np.flatnonzero(self.handover.shares(fast))
        if len(unsure):
            slow[unsure] = self.slow.logits(inputs.take(unsure))
        return self.handover.combine(fast, slow)

    def save(self, folder: Path) -> None:
        (folder / "handover.json").write_text(json.dumps(asdict(self.handover)))
        save_model(self.fast, folder / "fast")
        save_model(self.slow, folder / "slow")

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "handover.json").read_bytes())
        scales = {name: Calibration(**stored[name]) for name in ("fast", "slow")}
        fast, slow = load_model(folder / "fast"), load_model(folder / "slow")
        return cls(fast, slow, Handover(**stored | scales))
