"""Ending a process when the run that started it is killed."""

import os
import threading
import time
from contextlib import suppress

import psutil

_PARENT = "PAIRFLOW_PARENT_PID"
_POLL_SECONDS = 0.1


def as_parent() -> dict[str, str]:
    """The environment that ties the processes started in it to this one."""
    return {_PARENT: str(os.getpid())}


def end_with_parent() -> None:
    """Follows the pairflow or DVC process that started this one, if any did."""
    if pid := os.environ.pop(_PARENT, None):
        parent = int(pid)
    elif "DVC_STAGE" in os.environ:
        caller = psutil.Process(os.getppid())
        # Some shells stay between DVC and the command that it runs.
        parent = caller.ppid() if "-c" in caller.cmdline() else caller.pid
    else:
        return
    if parent != os.getpid():
        threading.Thread(target=_follow, args=[parent], daemon=True).start()


def _follow(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)
