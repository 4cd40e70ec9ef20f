"""Learn from labelled pairs whether two questions mean the same, and score new pairs."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path

    from pairflow.api import Model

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


def load(ref: str | int | Path = "champion", workspace: str | Path = ".") -> Model:
    """The model named by an alias, a version number or an exported bundle's path.

    `base` is the pretrained encoder as it comes, which needs no workspace.
    """
    from pairflow.api import Model

    return Model.load(ref, workspace)


def train(
    data: Any = None,
    workspace: str | Path = "my-model",
    task: str | None = None,
    preset: str | None = None,
    candidates: Sequence[str] | Mapping[str, Mapping[str, Any]] | None = None,
    *,
    faq: Any = None,
    parent: Model | str | int | Path | None = None,
    **read: object,
) -> Model:
    """Learns from a DataFrame, a list of (text, text, label) or a file, and returns the champion.

    `faq` gives an FAQ to learn from, in place of those pairs or beside them. The workspace is made
    if it is new, by default for the task match or faq, with the preset standard.
    `candidates` names those to train, or maps new names to their options. `parent` is an earlier
    model to start from. Other keywords, such as `positive_label`, say how to read the data.
    """
    from pairflow.errors import missing_libraries
    from pairflow.process import environment

    with missing_libraries():
        from pairflow.flows.setup import train_workspace

        earlier = getattr(parent, "folder", parent)
        folder = train_workspace(data, faq, workspace, task, preset, candidates, earlier, read)
    # LightGBM imports scikit-learn, which would leave these two behind.
    openmp = {"KMP_DUPLICATE_LIB_OK": "True", "KMP_INIT_AT_FORK": "FALSE"}
    with environment(**{name: os.environ.get(name, value) for name, value in openmp.items()}):
        return load("champion", folder)
