"""pairflow train"""

import sys
from typing import Annotated

import typer

from pairflow.cli.context import open_workspace
from pairflow.cli.leaderboard import show_leaderboard


def train(
    context: typer.Context,
    candidates: Annotated[
        str, typer.Option(metavar="A,B", help="Only these candidates or architectures.")
    ] = "",
    parent: Annotated[
        str | None,
        typer.Option("--from", metavar="REF", help="From now on, start from this model's weights."),
    ] = None,
) -> None:
    """Run the stages that are out of date, train the candidates and register the best."""
    from pairflow.flows.pipeline import reproduce
    from pairflow.tasks.stages import split_names

    workspace = open_workspace(context)
    if parent:
        from pairflow.flows.setup import start_from

        start_from(workspace.folder, parent)
    if not reproduce(workspace, split_names(candidates)):
        print("Nothing has changed since the last run.", file=sys.stderr)
    show_leaderboard(workspace)
