"""pairflow status"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from pairflow.cli.context import JsonOption, open_workspace, print_json
from pairflow.cli.tables import count
from pairflow.errors import PairflowError

if TYPE_CHECKING:
    from pairflow.flows.status import Status


def status(
    context: typer.Context,
    as_json: JsonOption = False,
    send: Annotated[
        bool, typer.Option("--notify", help="Also send it to the addresses in PAIRFLOW_NOTIFY.")
    ] = False,
) -> None:
    """Show what is in use and how the last runs ended. Exit with 1 if a person is needed."""
    from pairflow.flows.status import read_status
    from pairflow.notify import notify

    workspace = open_workspace(context)
    found = read_status(workspace)
    text = "\n".join(_describe(found))
    print_json(found.model_dump(mode="json")) if as_json else print(text)
    if send and not notify(workspace, "all is well" if found.healthy else "help is needed", text):
        raise PairflowError("The status was not sent. PAIRFLOW_NOTIFY must hold working addresses.")
    raise typer.Exit(not found.healthy)


def _describe(status: Status) -> Iterator[str]:
    for alias, version in status.models.items():
        name = f"version {version.number}, {version.candidate}"
        yield f"{alias}: {name}, validation {version.figures}"
    if training := status.last_training:
        ran = f"ran {', '.join(training.stages)}" if training.stages else "nothing had changed"
        outcome = "failed" if training.error else ran if training.finished else "not finished"
        yield f"Last training: {training.finished or training.started}, {outcome}"
    if run := status.last_nightly:
        done = f"{count(run.files, 'file')}, {count(run.rows, 'row')}, {count(run.errors, 'error')}"
        yield f"Last nightly run: {run.finished}, {'failed' if run.error else done}"
    yield f"Inbox: {count(len(status.waiting), 'file')} waiting, {len(status.failed):,} failed"
    unserved = "" if "schedule" in status.running else ", if `pairflow schedule` is running by then"
    for flow, due in status.next_due.items():
        yield f"Next {flow} run: {due.isoformat()}{unserved}"
    yield f"Running here now: {', '.join(status.running) or 'nothing'}"
    yield from [f"problem: {problem}" for problem in status.problems] or ["Nothing needs a person."]
