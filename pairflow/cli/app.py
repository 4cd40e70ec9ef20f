"""The entry point. Commands import their work when called, which keeps --help quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pairflow.cli.check import check
from pairflow.errors import PairflowError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def choose_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path | None,
        typer.Option("-C", metavar="WORKSPACE", help="The workspace. Default: the current folder."),
    ] = None,
) -> None:
    """Learn from labelled pairs whether two questions mean the same, and score new pairs."""
    context.obj = workspace


app.command()(check)


def main() -> None:
    try:
        app()
    except PairflowError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
