"""pairflow report"""

from typing import Annotated

import typer

from pairflow.cli.context import open_workspace


def report(
    context: typer.Context,
    output: Annotated[
        str | None,
        typer.Argument(metavar="[OUTPUT.html]", help="Default: reports/report.html."),
    ] = None,
) -> None:
    """Write one offline page about the last training run and the nightly runs."""
    from pairflow.report.page import write_report

    print(f"Wrote {write_report(open_workspace(context), output)}.")
