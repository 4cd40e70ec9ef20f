"""The entry point. Commands import their work when called, which keeps --help quick."""

import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from pairflow.cli.check import check
from pairflow.cli.compare import compare
from pairflow.cli.demo import demo
from pairflow.cli.evaluate import evaluate
from pairflow.cli.init import init
from pairflow.cli.leaderboard import leaderboard
from pairflow.cli.match import match
from pairflow.cli.models import models
from pairflow.cli.nightly import nightly
from pairflow.cli.report import report
from pairflow.cli.review import review
from pairflow.cli.schedule import schedule
from pairflow.cli.score import score
from pairflow.cli.serve import serve
from pairflow.cli.stage import stage
from pairflow.cli.status import status
from pairflow.cli.train import train
from pairflow.errors import PairflowError, disk_errors, missing_libraries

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


for command in (demo, init, check, train, leaderboard, evaluate, score, compare, nightly, schedule):
    app.command()(command)
for command in (status, report, review, match, serve):
    app.command()(command)
app.add_typer(models, name="models")
app.command(hidden=True)(stage)


def _interrupt(*_: object) -> None:
    """Workers and servers take seconds to close, in which a silent command would seem stuck."""
    os.write(2, b"\nStopping. Finished work is kept.\n")  # print could be what was interrupted
    raise KeyboardInterrupt


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may have no Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        with missing_libraries(), disk_errors("a file"):
            app()
    except PairflowError as error:
        print(f"error: {error}", *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
        sys.exit(error.exit_code)
