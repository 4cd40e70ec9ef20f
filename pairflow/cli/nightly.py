"""pairflow nightly"""

import os
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from pairflow.cli.context import JsonOption, open_workspace, print_json
from pairflow.cli.tables import count

if TYPE_CHECKING:
    from pairflow.scoring.manifests import RunManifest
    from pairflow.workspace import Workspace


def nightly(
    context: typer.Context,
    inbox: Annotated[
        str | None, typer.Option(metavar="URI", help="A folder or s3:// prefix of input files.")
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="URI", help="A folder or s3:// prefix for the scores.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="REF", help="Default: nightly.model in params.yaml.")
    ] = None,
    rescore: Annotated[
        bool,
        typer.Option("--rescore", help="Also take files that failed, or had another model or FAQ."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Score, match or group each new or changed file of the inbox, once."""
    from pairflow.nightly.runs import FailedFilesError
    from pairflow.storage.folders import Folder
    from pairflow.tasks.nightly import has_nothing_new, run_idle_night

    workspace = open_workspace(context)
    # As typed, a path starts at the current folder rather than at the workspace.
    inbox, output = (given and Folder.at(given).location for given in (inbox, output))
    # A Prefect server of the user's own hears of every run.
    if (
        rescore
        or os.environ.get("PREFECT_API_URL")
        or not has_nothing_new(workspace, inbox, output)
    ):
        run = _run_flow(workspace, inbox, output, model, rescore)
    else:
        run = run_idle_night(workspace, inbox, output, model)
    _show(run, as_json)
    if run.failures:
        raise FailedFilesError(run)


def _run_flow(
    workspace: Workspace, inbox: str | None, output: str | None, model: str | None, rescore: bool
) -> RunManifest:
    from pairflow.flows.runtime.server import prefect_server
    from pairflow.nightly.runs import FailedFilesError, recording_failure
    from pairflow.scoring.manifests import RunManifest

    with ExitStack() as stack:
        with recording_failure(workspace, inbox, output, RunManifest()):
            stack.enter_context(prefect_server(workspace))
        from pairflow.flows.nightly import nightly_flow

        try:
            return nightly_flow(str(workspace.folder), inbox, output, model, rescore)
        except FailedFilesError as error:
            return error.summary


def _show(run: RunManifest, as_json: bool) -> None:
    if as_json:
        print_json(run.model_dump())
    matches = f"{count(run.profile.matches, 'match')}, " if run.profile.matches else ""
    if run.job != "score":
        matches = f"{run.matched:,} {'with a match' if run.faq else 'in groups'}, "
    done = (
        f"Scored {count(run.files, 'file')} into {run.output} with model {run.model_version}: "
        f"{count(run.rows, 'row')}, {matches}{count(run.errors, 'error')}."
        if run.files
        else f"Scored nothing new from {run.inbox}."
    )
    cut = f" Questions longer than the model sees: {run.cut:,}." if run.cut else ""
    print(f"{done}{cut} Unchanged files: {run.unchanged:,}.", file=sys.stderr)
