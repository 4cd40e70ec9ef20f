"""pairflow stage, which dvc.yaml calls"""

import importlib
import sys
from typing import Annotated

import typer

from pairflow.cli.context import open_workspace
from pairflow.errors import InputError


def stage(
    context: typer.Context,
    name: str,
    debug: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="For train: these candidates in this process, with no reports and no registry.",
        ),
    ] = "",
) -> None:
    """Run one stage, whether or not it is out of date."""
    from pairflow.flows.runtime.processes import end_with_parent, errors_handed_up

    end_with_parent()
    with errors_handed_up():
        _run(context, name, debug)


def _run(context: typer.Context, name: str, debug: str) -> None:
    from pairflow.tasks.stages import STAGES, chosen_candidates, split_names

    if name not in STAGES:
        raise InputError(f"Unknown stage {name}. The stages are: {', '.join(STAGES)}.")
    if debug and name != "train":
        raise InputError("--debug is for the train stage. The others run in one process anyway.")
    workspace = open_workspace(context)
    if name != "fingerprint":
        from pairflow.models.candidates import plan_candidates

        # First, so that a bad candidate fails before any long stage runs.
        plan = plan_candidates(workspace.settings, split_names(debug) or chosen_candidates())
        print(f"[{name}]", file=sys.stderr)
    if debug:
        from pairflow.tasks.training.rounds import train_rounds

        train_rounds(workspace, plan)
    else:
        importlib.import_module(STAGES[name]).run(workspace)
