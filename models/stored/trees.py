"""Boosted trees or a random forest on all the features, in LightGBM's text form."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, csr_matrix, hstack

from pairflow.errors import PairflowError
from pairflow.features.inputs import Inputs

# There, LightGBM and PyTorch each bring an OpenMP library, and two in one process crash it.
_IN_ITS_OWN_PROCESS = sys.platform == "darwin"


@dataclass(frozen=True)
class Trees:
    definition: str
    scale: float
    """1 for boosting. A forest's raw output is the sum of its trees, and not yet their mean."""
    kind = "trees"
    uses_features = True
    is_heavy = False

    def logits(self, inputs: Inputs) -> np.ndarray:
        return with_lightgbm(_predict, self.definition, columns(inputs)) * self.scale

    def save(self, folder: Path) -> None:
        (folder / "trees.txt").write_bytes(self.definition.encode())
        (folder / "scale.json").write_text(json.dumps(self.scale))

    @classmethod
    def load(cls, folder: Path) -> Self:
        definition = (folder / "trees.txt").read_bytes().decode()
        return cls(definition, json.loads((folder / "scale.json").read_bytes()))


def columns(inputs: Inputs) -> csr_matrix:
    return csr_matrix(hstack([csr_array(inputs.dense), inputs.sparse], format="csr"))


def with_lightgbm[Made](work: Callable[..., Made], *arguments: Any) -> Made:
    """`work(lightgbm, *arguments)`. Nothing else imports LightGBM."""
    if not _IN_ITS_OWN_PROCESS:
        return _call(work, *arguments)
    from joblib.externals.loky import get_reusable_executor

    return get_reusable_executor(max_workers=1).submit(_call, work, *arguments).result()


def _call[Made](work: Callable[..., Made], *arguments: Any) -> Made:
    try:
        import lightgbm
    except OSError:
        raise PairflowError(
            "LightGBM needs the system's OpenMP library. Install it with `brew install libomp` "
            "on macOS, or `apt-get install libgomp1` on Debian and Ubuntu."
        ) from None
    return work(lightgbm, *arguments)


def _predict(lightgbm: Any, definition: str, rows: csr_matrix) -> np.ndarray:
    return np.asarray(_booster(lightgbm, definition).predict(rows, raw_score=True, num_threads=1))


@lru_cache(maxsize=8)
def _booster(lightgbm: Any, definition: str) -> Any:
    return lightgbm.Booster(model_str=definition)
