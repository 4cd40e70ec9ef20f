"""Running the DVC stages."""

import logging
import os
import sysconfig
from collections.abc import Sequence
from contextlib import chdir
from typing import NoReturn

from pairflow.errors import InputError, PairflowError, disk_errors
from pairflow.flows.recovery import recover
from pairflow.flows.runtime.environment import environment
from pairflow.flows.runtime.lifeline import as_parent
from pairflow.models.candidates import plan_candidates
from pairflow.storage.lease import hold_lock
from pairflow.tasks.stages import CHOSEN_CANDIDATES
from pairflow.workspace import Workspace


def reproduce(workspace: Workspace, candidates: Sequence[str] = ()) -> list[str]:
    """`dvc repro`. Returns the stages that had to run."""
    from dvc.exceptions import DvcException
    from dvc.lock import LockError
    from dvc.repo import Repo
    from dvc.stage.exceptions import StageCmdFailedError

    plan_candidates(workspace.settings, list(candidates))
    prepare_dvc(workspace)
    # dvc.yaml calls `pairflow`, which has to be this one even if its environment is not active.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    variables = as_parent() | {
        "PATH": path,
        "SHELL": "/bin/sh",
        "DVC_SITE_CACHE_DIR": str(workspace.runtime / "dvc"),
        CHOSEN_CANDIDATES: ",".join(candidates),
    }
    logging.getLogger("dvc").setLevel(logging.WARNING)
    try:
        with (
            disk_errors(f"to {workspace.folder}"),
            hold_lock(workspace.runtime / "train.lock", _refuse_to_wait),
            environment(**variables),
            chdir(workspace.folder),
            Repo() as repo,
        ):
            recover(repo, workspace)
            stages = repo.reproduce("dvc.yaml")
    except DvcException as error:
        cause = error.__cause__ or error
        if isinstance(cause, LockError):
            _refuse_to_wait()
        if not isinstance(cause, StageCmdFailedError):
            raise InputError(f"DVC cannot run {workspace.folder / 'dvc.yaml'}: {cause}") from None
        # The stage has said what is wrong. DVC keeps its exit code only in this message.
        if str(cause).endswith(f"exited with {InputError.exit_code}"):
            raise InputError("") from None
        raise PairflowError(f"Training stopped: {cause}.") from None
    return [stage.name for stage in stages if stage.name != "fingerprint"]


def _refuse_to_wait() -> NoReturn:
    raise PairflowError("Another run is using this workspace. Wait for it.") from None


def prepare_dvc(workspace: Workspace) -> None:
    """What `dvc init --no-scm` would make, without its banner, analytics or update checks."""
    config = workspace.folder / ".dvc" / "config"
    if not config.exists():
        config.parent.mkdir(exist_ok=True)
        config.write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
