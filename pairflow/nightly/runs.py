"""The record that every run leaves, and what people are told of it. Neither holds users' text."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from pairflow.errors import (
    InputError,
    PairflowError,
    describe_unexpected,
    disk_errors,
    missing_libraries,
)
from pairflow.nightly.inbox import Places
from pairflow.notify import notify
from pairflow.progress import say
from pairflow.registry.history import now
from pairflow.scoring.manifests import LAST_RUN, RunManifest, last_run, list_runs, printable
from pairflow.storage.folders import Folder
from pairflow.storage.lease import LeaseLostError
from pairflow.workspace import Workspace

UNFINISHED = "The run was killed, unless it is still under way. The next one does the rest."
_FAILURES_SHOWN = 10
_RUNS_LOOKED_BACK = 5  # an output can take the runs of several inboxes


class UnexpectedError(PairflowError):
    """Trying again soon would not help."""


class FailedFilesError(PairflowError):
    """The run finished, but some inputs have no scores."""

    def __init__(self, summary: RunManifest) -> None:
        self.summary = summary
        super().__init__(describe_failures(summary))


def worth_retrying(error: object) -> bool:
    """Says so, if it is."""
    lasting = InputError | LeaseLostError | UnexpectedError
    if not isinstance(error, PairflowError) or isinstance(error, lasting):
        return False
    say(f"warning: {error}")
    return True


@contextmanager
def without_user_text() -> Iterator[None]:
    """Lets out only errors that Prefect or Dask may store and log, with all that they chain."""
    try:
        with missing_libraries(), disk_errors("a file"):
            yield
    except PairflowError as error:
        vars(error).pop("__notes__", None)
        raise error from None
    except Exception as error:
        raise UnexpectedError(describe_unexpected(error)) from None


def new_run_name() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{uuid.uuid4().hex[:6]}"


def earlier_runs(workspace: Workspace, places: Places, but: str | None = None) -> list[RunManifest]:
    """The latest few of this inbox that can be read, oldest first."""
    runs: list[RunManifest | None] = []
    with suppress(PairflowError):
        runs += list_runs(workspace, places.output.location, last=_RUNS_LOOKED_BACK)
    with suppress(PairflowError):  # it says more of a run that lost its output
        runs.append(last_run(workspace))
    ours = {run.run: run for run in runs if run and run.inbox == places.inbox_name}
    return [ours[name] for name in sorted(ours) if name != but]


def record_start(workspace: Workspace, places: Places, record: RunManifest) -> bool:
    """Saves what stands if this run is killed. Returns whether the one before it was."""
    others = earlier_runs(workspace, places, but=record.run)
    record.error = UNFINISHED
    save_record(workspace, places, record)
    record.error = None
    return bool(others) and others[-1].error == UNFINISHED


def save_record(workspace: Workspace, places: Places | None, record: RunManifest) -> bool:
    """Returns whether the inbox has been silent for one more period since the run before."""
    record.run, record.finished, silence_is_news = record.run or new_run_name(), now(), False
    try:
        if places:
            record.inbox, record.output = places.inbox_name, printable(places.output.location)
            before = (earlier_runs(workspace, places, but=record.run) or [record])[-1]
            silence_is_news = _carry_on(record, before, workspace.settings.nightly.silence_hours)
            places.output.write(record.name, record.to_bytes())
            if (at_start := RunManifest(run=record.run, error=UNFINISHED).name) != record.name:
                places.output.delete(at_start)
    finally:
        Folder(str(workspace.runtime)).write(LAST_RUN, record.to_bytes())
    return silence_is_news


@contextmanager
def recording_failure(
    workspace: Workspace, inbox: str | None, output: str | None, record: RunManifest
) -> Iterator[None]:
    """Records and announces an error that ends the run as a whole."""
    try:
        with without_user_text():
            yield
    except BaseException as error:
        is_ours = isinstance(error, PairflowError)
        record.error, places = printable(str(error)) if is_ours else "The run was stopped.", None
        with suppress(PairflowError):
            places = Places.of(workspace, inbox, output)
        with suppress(PairflowError):  # the first cause is the one to report
            save_record(workspace, places, record)
        if is_ours:
            announce(workspace, record, silence_is_news=False)
        raise


def announce(workspace: Workspace, record: RunManifest, *, silence_is_news: bool) -> None:
    if record.error:
        notify(workspace, "the nightly run failed", record.error)
    if record.failures:
        notify(workspace, "some nightly files failed", describe_failures(record))
    if record.marked_shifts:
        notify(workspace, "drift in the nightly pairs", describe_drift(record))
    if silence_is_news:
        notify(workspace, "the inbox is silent", describe_silence(record))


def describe_failures(record: RunManifest) -> str:
    shown = list(record.failures.items())[:_FAILURES_SHOWN]
    return (
        f"{len(record.failures):,} of the inbox's files could not be scored. "
        "Mend or replace them, or mend the settings and run `pairflow nightly --rescore`."
        + "".join(f"\n  {name}: {why.removeprefix(f'{name}: ')}" for name, why in shown)
    )


def describe_drift(record: RunManifest) -> str:
    shifts = record.marked_shifts.items()
    changes = ", ".join(f"{name} {shift.reference:g} → {shift.current:g}" for name, shift in shifts)
    return f"The new pairs differ markedly from the model's validation pairs: {changes}."


def describe_silence(record: RunManifest) -> str:
    return (
        f"The inbox {record.inbox} has had no new file since {record.quiet_since}. Check what "
        "fills it, or raise nightly.silence_hours."
    )


def _carry_on(record: RunManifest, before: RunManifest, silence_hours: float | None) -> bool:
    # Format 1 recorded only the runs that took a file.
    arrival = before.finished if before.format_version == 1 else before.last_arrival
    record.last_arrival = record.last_arrival or arrival
    record.quiet_since = since = record.last_arrival or before.quiet_since or before.finished
    if silence_hours is None:
        return False
    periods_before, periods = (
        (datetime.fromisoformat(run.finished) - datetime.fromisoformat(since))
        / timedelta(hours=1)
        // silence_hours
        for run in (before, record)
    )
    record.silent = periods >= 1
    return record.silent and (periods > periods_before or not before.silent or bool(before.error))
