"""Clearing what a killed run leaves in DVC's way."""

import json
from pathlib import Path
from typing import Any

import psutil

from pairflow.progress import say
from pairflow.workspace import Workspace


def recover(repo: Any, workspace: Workspace) -> None:
    from dvc.dvcfile import Lockfile
    from dvc.exceptions import DvcException

    holders = Path(repo.tmp_dir, "rwlock")
    if holders.exists() and not _is_held(holders):
        holders.unlink()
    record = workspace.folder / "dvc.lock"
    try:
        Lockfile(repo, str(record)).load()
    except DvcException:  # DVC rewrites it in place
        kept = record.replace(workspace.runtime / "damaged-dvc.lock")
        say(f"dvc.lock could not be read, so it is made anew. The old one is {kept}.")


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
