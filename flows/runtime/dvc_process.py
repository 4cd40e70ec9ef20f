"""`dvc repro` in the current folder, after mending what DVC cannot see for itself."""

import json
import logging
import os
from pathlib import Path

import psutil
from dvc.dvcfile import Lockfile
from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.stage.exceptions import StageCmdFailedError

from pairflow.errors import InputError, PairflowError, disk_errors
from pairflow.flows.runtime.processes import as_parent, end_with_parent, errors_handed_up, hand_up
from pairflow.progress import say
from pairflow.tasks.stages.fingerprint import train_again
from pairflow.workspace import Workspace


def run_stages(workspace: Workspace) -> list[str]:
    logging.getLogger("dvc").setLevel(logging.WARNING)
    try:
        with disk_errors(f"to {workspace.folder}"), Repo() as repo:
            _recover(repo, workspace)
            stages = repo.reproduce("dvc.yaml")
    except DvcException as error:
        cause = error.__cause__ or error
        if isinstance(cause, LockError):
            raise PairflowError(
                "Another run of DVC is using this workspace. Wait for it."
            ) from None
        if isinstance(cause, StageCmdFailedError):
            raise PairflowError(f"Training stopped: {cause}.") from None
        raise InputError(f"DVC cannot run {workspace.folder / 'dvc.yaml'}: {cause}") from None
    return [stage.name for stage in stages if stage.name != "fingerprint"]


def _recover(repo: Repo, workspace: Workspace) -> None:
    """From what a killed run leaves in DVC's way, and from corrupt bundles."""
    holders = Path(repo.tmp_dir, "rwlock")
    if holders.exists() and not _is_held(holders):
        holders.unlink()
    record = workspace.folder / "dvc.lock"
    try:
        Lockfile(repo, str(record)).load()
    except DvcException:  # DVC rewrites it in place
        kept = record.replace(workspace.runtime / "damaged-dvc.lock")
        say(f"dvc.lock could not be read, so it is made anew. The old one is {kept}.")
    if workspace.artifacts.results.exists() and (cause := _find_corrupt_bundle(workspace)):
        say(f"{cause}, so the train stage runs again.")
        train_again(workspace)


def _find_corrupt_bundle(workspace: Workspace) -> str | None:
    """Among those that training can replace: the last run's, and those that have an alias."""
    from pairflow.bundles.manifest import CorruptBundleError, Manifest
    from pairflow.registry.registry import open_registry

    try:
        names = (each.name for each in workspace.artifacts.results.iterdir())
        bundles = filter(Path.exists, map(workspace.artifacts.bundle, names))
        latest = {Manifest.verify(bundle).digest for bundle in bundles}
        with open_registry(workspace) as registry:
            for version in registry.versions():
                if version.aliases or version.digest in latest:
                    registry.verify(version)
    except CorruptBundleError as error:
        return f"The bundle {error.folder} is corrupt: {error.cause}"
    return None


def _is_held(holders: Path) -> bool:
    """DVC itself is misled by a half-written file, a zombie, and a process id that is reused."""
    try:
        lock = json.loads(holders.read_bytes())
    except ValueError:
        return False
    readers = [reader for each in lock.get("read", {}).values() for reader in each]
    pids = {holder["pid"] for holder in [*lock.get("write", {}).values(), *readers]}
    return any(_ran_since(pid, holders.stat().st_mtime) for pid in pids)


def _ran_since(pid: int, time: float) -> bool:
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= time
    except psutil.NoSuchProcess:
        return False


if __name__ == "__main__":
    end_with_parent()
    os.environ.update(as_parent())
    with errors_handed_up():
        hand_up(run_stages(Workspace(Path.cwd())))
