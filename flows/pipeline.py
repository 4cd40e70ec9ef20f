"""Running the DVC stages, and the record that each such run leaves."""

import os
import stat
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from pairflow.errors import PairflowError, disk_errors
from pairflow.evaluation.leaderboard import read_failures
from pairflow.flows.runtime.processes import run_module
from pairflow.models.candidates import plan_candidates
from pairflow.notify import notify
from pairflow.registry.history import now
from pairflow.storage.files import write_json
from pairflow.storage.lease import hold_alone
from pairflow.tasks.stages import CHOSEN_CANDIDATES
from pairflow.workspace import Workspace

TRAIN_LOCK = "train.lock"
BUSY = "Another run is using this workspace. Wait for it."
_RECORDS = "train-runs"


class TrainRecord(BaseModel):
    """It holds no user text."""

    format_version: int = 1
    started: str = Field(default_factory=now)
    finished: str | None = None
    """None while the run goes on, and for ever if it was killed."""
    stages: list[str] = []
    failed_candidates: list[str] = []
    error: str | None = None


def reproduce(workspace: Workspace, candidates: Sequence[str] = ()) -> list[str]:
    """`dvc repro`, in a process of its own. Returns the stages that had to run."""
    # dvc.yaml calls `pairflow`, which has to be this one even if its environment is not active.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    variables = {
        "PATH": path,
        "SHELL": "/bin/sh",
        "DVC_SITE_CACHE_DIR": str(workspace.runtime / "dvc"),
        CHOSEN_CANDIDATES: ",".join(candidates),
    }
    if candidates:  # a slip of the hand is no failed run
        plan_candidates(workspace.settings, list(candidates))
    with hold_alone(workspace.runtime / TRAIN_LOCK, BUSY), _recorded(workspace) as record:
        if not candidates:
            plan_candidates(workspace.settings)
        prepare_workspace(workspace)
        record.stages = run_module("pairflow.flows.runtime.dvc_process", workspace, variables)
        record.failed_candidates = list(read_failures(workspace))
    return record.stages


def last_training(workspace: Workspace) -> TrainRecord | None:
    latest = max((workspace.runtime / _RECORDS).glob("*.json"), default=None)
    return TrainRecord.model_validate_json(latest.read_bytes()) if latest else None


def prepare_workspace(workspace: Workspace) -> None:
    """What `dvc init --no-scm` would make, without its banner, analytics or update checks."""
    workspace.keep_text_out_of_git()
    config = workspace.folder / ".dvc" / "config"
    if not config.exists():
        config.parent.mkdir(exist_ok=True)
        config.write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
    for folder in (workspace.runtime / "dvc", workspace.runtime / "dvc" / "repo"):
        folder.mkdir(parents=True, exist_ok=True)  # or DVC would, for anyone to write in
        if (mode := folder.stat().st_mode) & stat.S_IWOTH:
            folder.chmod(mode & ~stat.S_IWOTH)


@contextmanager
def _recorded(workspace: Workspace) -> Iterator[TrainRecord]:
    record = TrainRecord()
    path = workspace.runtime / _RECORDS / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.json"

    def save() -> None:
        write_json(path, record.model_dump())

    try:
        with disk_errors(f"to {workspace.folder}"):
            save()
            yield record
    except BaseException as error:
        is_ours = isinstance(error, PairflowError)
        record.error = str(error) if is_ours else f"It was stopped by {type(error).__name__}."
        if isinstance(error, Exception):
            notify(workspace, "training failed", record.error)
        raise
    finally:
        record.finished = now()
        with suppress(PairflowError):  # on a full disk, the first cause is the one to report
            save()
    if failed := ", ".join(record.failed_candidates):
        notify(workspace, "some candidates failed", f"{failed}. `pairflow leaderboard` says why.")
