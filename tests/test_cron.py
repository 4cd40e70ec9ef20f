"""When the schedules fall due, and whether anything serves them."""

import subprocess
import sys
from datetime import datetime

import pytest
from workspaces import edit_params

from pairflow.errors import InputError, PairflowError
from pairflow.flows.deployments import SCHEDULE_LOCK, crons, next_due, serving_alone
from pairflow.storage.lease import is_locked
from pairflow.workspace import Workspace


@pytest.mark.parametrize(
    ("cron", "zone", "after", "due"),
    [
        ("0 2 * * *", "Asia/Shanghai", "2027-01-04T17:00Z", "2027-01-05T02:00+08:00"),
        ("0 2 * * *", "UTC", "2027-01-04T02:00Z", "2027-01-05T02:00Z"),
        ("0 2 * * *", "UTC", "2027-01-04T01:59:59.5Z", "2027-01-04T02:00Z"),
        ("0 2 */2 * 1", "UTC", "2027-01-04T03:00Z", "2027-01-05T02:00Z"),  # either day field
        ("30 2 * * *", "Europe/Berlin", "2027-03-27T12:00Z", "2027-03-28T03:30+02:00"),
    ],
)
def test_the_next_run_is_the_one_that_prefect_would_start(cron, zone, after, due):
    assert next_due(cron, zone, datetime.fromisoformat(after)) == datetime.fromisoformat(due)


@pytest.mark.parametrize("cron", ["0 0 2 * * *", "0 2 LW * *", "0 25 * * *", "0 2 30 2 *"])
def test_a_cron_that_cannot_run_is_refused_only_where_it_is_used(released_workspace, cron):
    edit_params(released_workspace, schedule={"retrain": cron})
    settings = Workspace(released_workspace).settings
    with pytest.raises(InputError, match=r"schedule\.retrain: .*five fields"):
        crons(settings.schedule)


def test_settings_load_without_prefect(released_workspace):
    code = "import sys, pairflow.workspace as w; w.Workspace.open().settings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=released_workspace).split()
    assert b"pairflow.settings.schedule" in loaded and b"prefect" not in loaded


def test_a_workspace_is_served_once(tmp_path):
    workspace = Workspace(tmp_path)
    assert not is_locked(workspace.runtime / SCHEDULE_LOCK) and not workspace.runtime.exists()
    with serving_alone(workspace):
        assert is_locked(workspace.runtime / SCHEDULE_LOCK)
        with pytest.raises(PairflowError, match="Another"), serving_alone(workspace):
            pass
    assert not is_locked(workspace.runtime / SCHEDULE_LOCK)
