"""The outcome of a workspace's last training run."""

import json
from typing import Any

from pairflow.errors import InputError
from pairflow.workspace import Workspace


def read_leaderboard(workspace: Workspace) -> list[dict[str, Any]]:
    """The finished candidates, best first."""
    return _read(workspace, "leaderboard.json")


def read_failures(workspace: Workspace) -> dict[str, str]:
    """Each failed candidate's cause."""
    return _read(workspace, "failures.json")


def _read(workspace: Workspace, name: str) -> Any:
    try:
        return json.loads((workspace.reports / name).read_bytes())
    except FileNotFoundError:
        raise InputError("Nothing has been trained here yet. Run `pairflow train` first.") from None
