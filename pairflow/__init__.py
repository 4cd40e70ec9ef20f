"""Learn from labelled pairs whether two questions mean the same, and score new pairs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from pairflow.scoring.scorer import Scorer

# The libraries read these when they are imported, so they are set before any of them is.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}.items():
    os.environ.setdefault(_name, _value)


def load(ref: str | int | Path = "champion", workspace: str | Path = ".") -> Scorer:
    """The model named by an alias, a version number or an exported bundle's path."""
    from pairflow.scoring.scorer import load_scorer

    return load_scorer(ref, workspace)
