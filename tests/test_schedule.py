"""`pairflow schedule` through kills and restarts, and the flows' commands under Ctrl-C."""

import os
import shutil
import signal
from contextlib import contextmanager, suppress

import psutil
import pytest
from commands import SCRIPTS
from services import Served, child_running, family, running, wait_for, wait_until_ended
from workspaces import edit_params

from pairflow.flows.deployments import SCHEDULE_LOCK
from pairflow.sample import NEW_PAIRS
from pairflow.storage.lease import LEASE_FILE, hold_lock, is_locked
from pairflow.workspace import Workspace


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A background job ignores it, and so would every command that such a test run starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def started(workspace, logs, *arguments):
    """In a process group of its own, as a shell starts a command."""
    (logs / "log").unlink(missing_ok=True)
    command = [SCRIPTS / "pairflow", "-C", workspace, *arguments]
    with running(command, logs, Served.POLL_OFTEN, start_new_session=True) as process:
        yield process
    assert "Traceback" not in (logs / "log").read_text()


def press_ctrl_c(process, logs):
    processes = family(process.pid)
    os.killpg(process.pid, signal.SIGINT)
    wait_until_ended(processes)
    assert (logs / "log").read_text().count("Stopping.") == 1
    return process.wait()


def running_run(served):
    run = served.start_run()
    assert served.wait_while(run, "SCHEDULED", "PENDING") == "RUNNING"
    return run


def test_no_kill_cancels_later_runs_or_goes_untold(released_workspace, webhook, tmp_path):
    folder, logs = released_workspace, tmp_path / "logs"
    edit_params(folder, schedule={"nightly": None, "retrain": None})
    shutil.copy(NEW_PAIRS, folder / "inbox/late.tsv")

    def told():
        return [message["title"].removeprefix("pairflow: ") for message in webhook]

    with hold_lock(folder / "scores" / LEASE_FILE):  # so that each run waits to be killed
        with started(folder, logs, "schedule", "--port", 0) as process:
            served = Served(logs / "log")
            first = running_run(served)
            assert is_locked(Workspace(folder).runtime / SCHEDULE_LOCK)
            assert served.outcome(served.start_run()) == "CANCELLED"

            child_running(process.pid, "runner").kill()
            wait_for(told, "word of the crash")
            assert (served.state(first), told()) == ("CRASHED", ["nightly crashed"])

            second, processes = running_run(served), family(process.pid)
            child_running(process.pid, "server_process").kill()
            assert process.wait(60) == 1
            wait_until_ended(processes)
            assert told()[1:] == ["schedule stopped"]
            assert "free space" not in (logs / "log").read_text()

        with started(folder, logs, "schedule", "--port", 0) as process:
            served = Served(logs / "log")
            deleted = running_run(served)
            assert (served.state(second), told()[2:]) == ("CRASHED", ["nightly crashed"])
            served.ask("DELETE", f"/flow_runs/{deleted}")
            assert press_ctrl_c(process, logs) == 130
    with started(folder, logs, "schedule", "--port", 0) as process:
        served = Served(logs / "log")
        assert served.outcome(served.start_run()) == "COMPLETED"
        assert list(folder.glob("scores/**/late.tsv.parquet"))
        process.terminate()
        assert process.wait(60) == 0
    assert not is_locked(Workspace(folder).runtime / SCHEDULE_LOCK)


@pytest.mark.parametrize(("command", "starting"), [("train", "spawn_main"), ("nightly", "server_")])
def test_ctrl_c_ends_every_process(command, starting, request, tmp_path):
    """While a Dask worker or the server is starting, when it has no handler of its own yet."""
    folder = request.getfixturevalue("trained_copy" if command == "train" else "released_workspace")
    if command == "train":
        request.getfixturevalue("prefect_api")
        edit_params(folder, train={"candidates": {"esim": {}}})

    def is_starting():
        with suppress(psutil.NoSuchProcess):
            return any(starting in " ".join(each.cmdline()) for each in family(process.pid))

    with started(folder, tmp_path, command) as process:
        wait_for(is_starting, starting)
        assert press_ctrl_c(process, tmp_path) == 130
