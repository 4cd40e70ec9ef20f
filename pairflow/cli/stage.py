"""pairflow stage, which dvc.yaml calls"""

import importlib
import sys

import typer

from pairflow.cli.context import open_workspace
from pairflow.errors import InputError


def stage(context: typer.Context, name: str) -> None:
    """Run one stage, whether or not it is out of date."""
    from pairflow.flows.runtime.lifeline import end_with_parent
    from pairflow.tasks.stages import STAGES

    end_with_parent()
    if name not in STAGES:
        raise InputError(f"Unknown stage {name}. The stages are: {', '.join(STAGES)}.")
    if name != "fingerprint":
        print(f"[{name}]", file=sys.stderr)
    importlib.import_module(STAGES[name]).run(open_workspace(context))
