import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from workspaces import edit_params, pairflow

from pairflow.flows.deployments import SCHEDULE_LOCK, serving_alone
from pairflow.flows.pipeline import TRAIN_LOCK, TrainRecord
from pairflow.flows.status import read_status
from pairflow.sample import NEW_PAIRS
from pairflow.scoring.manifests import LAST_RUN, RunManifest, last_run
from pairflow.storage.lease import hold_lock
from pairflow.tasks import nightly as steps
from pairflow.workspace import Workspace


@pytest.fixture
def folder(released_workspace):
    """Its last nightly run ended just now, and no file stands failed."""
    (released_workspace / "inbox/one-column.txt").unlink()
    (released_workspace / ".pairflow").mkdir()
    shutil.rmtree(released_workspace / "scores/_runs")
    leave_record(released_workspace)
    return released_workspace


def leave_record(folder, days_ago=0, **fields):
    finished = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    record = RunManifest(run="1", inbox="inbox", finished=finished, **fields)
    (folder / ".pairflow" / LAST_RUN).write_bytes(record.to_bytes())


def problems(folder):
    return "\n".join(read_status(Workspace(folder)).problems)


def test_the_command_says_what_is_in_use_waiting_and_failed(released_workspace, webhook):
    shutil.copy(NEW_PAIRS, released_workspace / "inbox/late.tsv")
    edit_params(released_workspace, schedule={"timezone": "Asia/Shanghai", "retrain": None})
    status = json.loads(pairflow(released_workspace, "status", "--json", code=1).stdout)
    assert {alias: each["number"] for alias, each in status["models"].items()} == {
        "champion": 1,
        "fast": 2,
    }
    assert (status["waiting"], list(status["failed"])) == (["late.tsv"], ["one-column.txt"])
    assert list(status["next_due"]) == ["nightly"] and not status["healthy"]
    assert status["next_due"]["nightly"].endswith("T02:00:00+08:00")
    assert not (released_workspace / ".pairflow/prefect").exists()

    for name in ("late.tsv", "one-column.txt"):
        (released_workspace / "inbox" / name).unlink()
    assert "Nothing needs a person" in pairflow(released_workspace, "status", "--notify").stdout
    assert [message["title"] for message in webhook] == ["pairflow: all is well"]


def test_a_failed_run_a_silent_inbox_and_a_lost_inbox_need_a_person(folder):
    assert not problems(folder)
    leave_record(folder, error="S3 could not be reached")
    assert "S3 could not be reached" in problems(folder)
    leave_record(folder, silent=True)
    assert "no new file" in problems(folder)
    shutil.copy(NEW_PAIRS, folder / "inbox/late.tsv")
    assert not problems(folder)
    shutil.rmtree(folder / "inbox")
    assert "is not a folder" in problems(folder)


def test_a_corrupt_model_needs_a_person_and_hides_nothing_else(folder):
    next(folder.glob("registry/bundles/*/model/network.onnx")).write_bytes(b"")
    status = read_status(Workspace(folder))
    assert "is corrupt" in status.problems[0] and status.next_due and status.last_nightly


def test_an_unfinished_training_is_a_problem_once_nobody_holds_its_lock(folder):
    (records := folder / ".pairflow/train-runs").mkdir()
    (records / "1.json").write_text(TrainRecord().model_dump_json())
    with hold_lock(folder / ".pairflow" / TRAIN_LOCK):
        assert not problems(folder)
    assert "it was killed" in problems(folder)


def test_a_schedule_that_stopped_or_runs_nothing_needs_a_person(folder):
    leave_record(folder, days_ago=3)
    assert not problems(folder)  # it is run by hand, and no file waits
    with serving_alone(Workspace(folder)):
        assert not problems(folder)  # it has only just started
        started = (datetime.now(UTC) - timedelta(days=2)).timestamp()
        os.utime(folder / ".pairflow" / SCHEDULE_LOCK, (started, started))
        assert "has not happened" in problems(folder)
    assert "has stopped" in problems(folder)


ON_A_READ_ONLY_DISK = """
import os, sys
from pairflow.cli.app import main
def refuse(event, given):  # permissions would not stop root
    if event in ("open", "os.mkdir") and str(given[0]).startswith(sys.argv[2]):
        if event == "os.mkdir" or given[2] & (os.O_WRONLY | os.O_RDWR):
            raise OSError(30, os.strerror(30), str(given[0]))
sys.addaudithook(refuse)
main()
"""


@pytest.mark.parametrize("command", ["train", "nightly", "report", "schedule"])
def test_a_read_only_workspace_gets_a_message(released_workspace, command):
    arguments = [sys.executable, "-c", ON_A_READ_ONLY_DISK, "-C", released_workspace, command]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    assert "Read-only file system" in done.stderr


def test_an_unknown_user_s_home_is_named(folder):
    edit_params(folder, nightly={"output": "~nobody9/x"})
    assert "no user nobody9" in problems(folder)


def test_a_night_with_nothing_new_is_recorded_without_starting_prefect(released_workspace):
    folder = released_workspace
    steps.run_idle_night(Workspace(folder), None, None, None)  # migrates the output
    before = last_run(Workspace(folder))
    assert "Scored nothing new" in pairflow(folder, "nightly").stderr
    assert last_run(Workspace(folder)).run > before.run
    assert not (folder / ".pairflow/prefect/brief-server.log").exists()
    (folder / "inbox/new.tsv").write_text("1\t怎么退款\t如何退钱\n", encoding="utf-8")
    assert not steps.has_nothing_new(Workspace(folder), None, None)
