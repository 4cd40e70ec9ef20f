"""Ending a process when the run that started it is killed or interrupted."""

import os
import signal
import threading
import time
from contextlib import suppress
from typing import NoReturn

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
        # Later threads and processes inherit this, so Ctrl-C is left for the follower to see.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        threading.Thread(target=_follow, args=[parent], daemon=True).start()


def end_on_interrupt() -> None:
    """For a command whose event loop would meet Ctrl-C with tracebacks, or wait for its work."""
    handler = signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, lambda *_: _interrupt(handler))


def end_all(code: int) -> NoReturn:
    """Ends this process and those under it at once. All that they write is safe against a kill."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(code)


def _interrupt(handler: object) -> None:
    if callable(handler):  # or else Ctrl-C is ignored, as in a background job
        try:
            handler(signal.SIGINT, None)
        finally:
            end_all(128 + signal.SIGINT)


def _follow(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            if signal.SIGINT in signal.sigpending():
                _interrupt(signal.getsignal(signal.SIGINT))
            time.sleep(_POLL_SECONDS)
    end_all(1)
