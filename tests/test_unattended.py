import os
import re
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest
from commands import SCRIPTS
from services import family, running, wait_for, wait_until_ended
from workspaces import edit_params, pairflow

from pairflow.errors import PairflowError
from pairflow.flows.pipeline import reproduce
from pairflow.sample import NEW_PAIRS
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

CHECKOUT = Path(__file__).parent.parent


def hosts_listened_on(processes):
    connections = [each for process in processes for each in process.net_connections()]
    return {each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN}


def kill_and_see_all_end(process, processes):
    process.kill()
    wait_until_ended(processes)


def test_a_cron_schedule_fires_by_itself(trained_copy, bucket, tmp_path):
    store, home = Folder.at(bucket), tmp_path / "home"
    store.upload("in/a.tsv", NEW_PAIRS)
    edit_params(
        trained_copy,
        nightly={"inbox": f"{bucket}/in", "output": f"{bucket}/out"},
        schedule={"nightly": "* * * * *", "retrain": None, "timezone": "Asia/Shanghai"},
    )
    command = [SCRIPTS / "pairflow", "-C", trained_copy, "schedule", "--port", 0]
    with running(command, home, {"HOME": str(home)}) as process:
        log = home / "log"
        wait_for(lambda: "nightly completed" in log.read_text(), "the first run", 240)
        assert store.read("out/a.tsv.parquet")
        address = re.search(r"Prefect: (\S+)", log.read_text())[1]
        assert "<html" in httpx.get(address, follow_redirects=True).text
        served = httpx.post(f"{address}/api/deployments/filter").json()
        assert [each["global_concurrency_limit"]["limit"] for each in served] == [1, 1]
        zones = [s["schedule"]["timezone"] for each in served for s in each["schedules"]]
        assert zones == ["Asia/Shanghai"]
        kill_and_see_all_end(process, family(process.pid))
    assert list(home.iterdir()) == [home / "log"]


def test_a_killed_training_leaves_no_process_and_no_lock(trained_copy, prefect_api, tmp_path):
    home, params = tmp_path / "home", (trained_copy / "params.yaml").read_bytes()
    edit_params(trained_copy, train={"candidates": {"boosted_trees": {"trees": 9}}})
    command = [SCRIPTS / "pairflow", "-C", trained_copy, "train"]
    with running(command, home, {"HOME": str(home)}) as process:
        wait_for(lambda: "trees: training" in (home / "log").read_text(), "training to start")
        processes = family(process.pid)
        assert hosts_listened_on(processes) == {"127.0.0.1"}
        with pytest.raises(PairflowError, match="Another run"):
            reproduce(Workspace(trained_copy))
        kill_and_see_all_end(process, processes)
    assert list(home.iterdir()) == [home / "log"]

    from pairflow.flows.retrain import retrain_flow

    (trained_copy / "params.yaml").write_bytes(params)
    (trained_copy / ".dvc/tmp/rwlock").write_text('{"write": {"')
    (trained_copy / "dvc.lock").write_text("schema: '2.0'\nstages:\n  split:\n    cm")
    assert "train" in retrain_flow(str(trained_copy))
    assert retrain_flow(str(trained_copy)) == []


def test_prefect_yaml_deploys_to_a_work_pool(trained_copy, prefect_api):
    written = pairflow(trained_copy, "schedule", "--work-pool", "pairflow").stdout
    assert written == (CHECKOUT / "prefect.yaml").read_text()
    (trained_copy / "prefect.yaml").write_text(written)
    httpx.post(f"{prefect_api}/work_pools/", json={"name": "pairflow", "type": "process"})
    subprocess.run(
        [SCRIPTS / "prefect", "--no-prompt", "deploy", "--all"],
        cwd=trained_copy,
        env=os.environ | {"PWD": str(trained_copy)},
        check=True,
    )
    deployed = httpx.post(f"{prefect_api}/deployments/filter").json()
    assert [each["parameters"] for each in deployed] == [{"folder": str(trained_copy)}] * 2
    crons = {each["schedules"][0]["schedule"]["cron"] for each in deployed}
    assert crons == {"0 2 * * *", "0 4 * * 0"}
