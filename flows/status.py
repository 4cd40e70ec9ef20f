"""What is in use in a workspace, and whether its unattended work needs a person."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from pairflow.bundles.bundle import Bundle
from pairflow.errors import PairflowError
from pairflow.flows.deployments import SCHEDULE_LOCK, crons, next_due
from pairflow.flows.pipeline import TRAIN_LOCK, TrainRecord, last_training
from pairflow.nightly import runs
from pairflow.nightly.inbox import Places, read_backlog
from pairflow.registry.refs import list_versions
from pairflow.registry.versions import Version, find_version
from pairflow.scoring.manifests import RunManifest, last_run, list_runs
from pairflow.storage.lease import is_locked
from pairflow.tasks.nightly import NIGHTLY_LOCK
from pairflow.workspace import Workspace

_LATE_AFTER = timedelta(hours=1)
_LOCKS = {"nightly": NIGHTLY_LOCK, "retrain": TRAIN_LOCK, "schedule": SCHEDULE_LOCK}


class Status(BaseModel):
    healthy: bool = True
    problems: list[str] = []
    """What a person has to see to."""
    models: dict[str, Version] = {}
    running: list[str] = []
    """Of nightly, retrain and schedule, on this machine."""
    last_nightly: RunManifest | None = None
    last_training: TrainRecord | None = None
    waiting: list[str] = []
    failed: dict[str, str] = {}
    next_due: dict[str, datetime] = {}


def read_status(workspace: Workspace) -> Status:
    """A part that cannot be read is a problem, and keeps no other part from being shown."""
    running = [name for name, lock in _LOCKS.items() if is_locked(workspace.runtime / lock)]
    status = Status(running=running, last_training=last_training(workspace))
    for check in (_check_models, _check_training, _check_nightly, _check_schedule):
        with _noting_errors(status):
            status.problems.extend(check(workspace, status))
    status.healthy = not status.problems
    return status


@contextmanager
def _noting_errors(status: Status) -> Iterator[None]:
    try:
        yield
    except PairflowError as error:
        status.problems.append(str(error))


def _check_models(workspace: Workspace, status: Status) -> list[str]:
    versions = list_versions(workspace)
    status.models = {alias: version for version in versions for alias in version.aliases}
    for version in {version.number: version for version in status.models.values()}.values():
        with _noting_errors(status):
            Bundle.load(version.bundle_folder(workspace))
    if "/" not in (nightly_model := workspace.settings.nightly.model) and nightly_model != "base":
        find_version(versions, nightly_model)
    return []


def _check_training(workspace: Workspace, status: Status) -> Iterator[str]:
    if not (last := status.last_training) or "retrain" in status.running:
        return
    if last.error or not last.finished:
        yield f"The last training failed: {last.error or 'it was killed.'} Run `pairflow train`."
    if failed := ", ".join(last.failed_candidates):
        yield f"Some candidates failed: {failed}. `pairflow leaderboard` says why."


def _check_nightly(workspace: Workspace, status: Status) -> Iterator[str]:
    places = Places.of(workspace)
    # A run that has not ended is known to be dead only on its own machine, by its lock.
    ended_here = None if "nightly" in status.running else last_run(workspace)
    earlier = runs.earlier_runs(workspace, places)
    ended = [run for run in earlier if run.error != runs.UNFINISHED or run == ended_here]
    status.last_nightly = last = ended[-1] if ended else None
    if last and last.error:
        yield f"The last nightly run failed: {last.error}"
    if not (last or places.inbox.is_remote or places.inbox.entries(lambda *_: None)):
        return  # nightly scoring is not in use
    backlog = read_backlog(workspace)
    status.waiting, status.failed = backlog.waiting, backlog.failed
    if last:  # a file that could not be opened has no manifest, and so still counts as waiting
        status.failed |= {n: why for n, why in last.failures.items() if n in backlog.waiting}
    if failed := status.failed:
        yield runs.describe_failures(RunManifest(failures=failed))
    if last and last.silent and not backlog.waiting:
        yield runs.describe_silence(last)
    in_use = {version.digest for version in status.models.values()}
    for worked in list_runs(workspace, last=1, idle=False):
        if worked.marked_shifts and worked.model_digest in in_use:
            yield runs.describe_drift(worked)


def _check_schedule(workspace: Workspace, status: Status) -> Iterator[str]:
    settings, now = workspace.settings.schedule, datetime.now(UTC)
    scheduled = {flow: cron for flow, cron in crons(settings).items() if cron}
    status.next_due = {f: next_due(cron, settings.timezone, now) for f, cron in scheduled.items()}
    lock, is_served = workspace.runtime / SCHEDULE_LOCK, "schedule" in status.running
    if scheduled and lock.exists() and not is_served:
        yield f"`pairflow schedule` has stopped. Start it, or if that is meant, delete {lock}."
    last, cron = status.last_nightly, scheduled.get("nightly")
    if last and cron and "nightly" not in status.running and (is_served or status.waiting):
        since = datetime.fromisoformat(last.finished)
        if is_served:
            since = max(since, datetime.fromtimestamp(lock.stat().st_mtime, UTC))
        if (due := next_due(cron, settings.timezone, since)) < now - _LATE_AFTER:
            yield f"The nightly run that was due at {due.isoformat()} has not happened."
