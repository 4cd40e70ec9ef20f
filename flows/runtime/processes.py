"""Child processes: their outcome, and their end when the run is cut short."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

from pairflow.errors import InputError, PairflowError, disk_advice, disk_errors
from pairflow.workspace import Workspace

_PARENT = "PAIRFLOW_PARENT_PID"
_OUTCOME = "PAIRFLOW_OUTCOME_FILE"
_POLL_SECONDS = 0.1


def run_module(module: str, workspace: Workspace, variables: dict[str, str]) -> Any:
    """Returns what it hands up, or raises the first error that it or a process under it does.

    The caller's folder and environment are not touched, so other threads can go on with them.
    """
    with tempfile.NamedTemporaryFile(dir=workspace.runtime, prefix=".outcome-") as outcome:
        given = os.environ | variables | as_parent() | {_OUTCOME: outcome.name}
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # for it to inherit
        try:
            command = [sys.executable, "-P", "-m", module]
            child = subprocess.Popen(command, cwd=workspace.folder, env=given)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            child.wait()
        finally:
            if child.poll() is None:
                _kill_children(child.pid)
                child.kill()
                child.wait()
        try:
            value, code, *lines = json.loads(outcome.readline())
        except ValueError:
            advice = disk_advice(workspace.folder) or "Check the memory, and run it again."
            raise PairflowError(f"The work ended with code {child.returncode}. {advice}") from None
    if not code:
        return value
    error = (InputError if code == InputError.exit_code else PairflowError)(value)
    error.__notes__ = lines
    raise error


def hand_up(value: object, code: int = 0, *notes: str) -> None:
    with suppress(OSError), Path(os.environ[_OUTCOME]).open("a") as outcome:
        print(json.dumps([value, code, *notes]), file=outcome)


@contextmanager
def errors_handed_up() -> Iterator[None]:
    """Where `run_module` is above this process, it is the one to report an error."""
    if _OUTCOME in os.environ:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # and to answer Ctrl-C
    try:
        with disk_errors("a file"):
            yield
    except PairflowError as error:
        if _OUTCOME not in os.environ:
            raise
        hand_up(str(error), error.exit_code, *getattr(error, "__notes__", []))
        sys.exit(error.exit_code)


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
    _kill_children(os.getpid())
    os._exit(code)


def _kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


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
