"""Proxy variables apply to other machines, and never to this one."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from commands import SCRIPTS
from services import Served, running
from stages import prepare_data
from workspaces import edit_params, pairflow

from pairflow.flows.runtime.proxies import loopback_exempted
from pairflow.notify import notify
from pairflow.sample import NEW_PAIRS
from pairflow.workspace import Workspace


@pytest.fixture
def proxy(monkeypatch):
    """The addresses that a proxy was asked for. It passes nothing on."""
    asked = []

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.send_error(418)

        do_GET = do_CONNECT = do_POST

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        address = f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("http_proxy", f"http://{address}")
        monkeypatch.setenv("https_proxy", f"socks5://{address}")
        monkeypatch.setenv("ALL_PROXY", f"socks://{address}")
        monkeypatch.setenv("no_proxy", "corp.invalid, fd00::/8,[::1]")
        yield asked
        server.shutdown()


def test_scheduled_runs_pass_the_proxy_by(released_workspace, proxy, monkeypatch, tmp_path):
    """The workspace's name would also be misread in the address of Prefect's database."""
    from pairflow.registry.refs import resolve_ref

    bundle = shutil.copytree(resolve_ref("champion", released_workspace)[0], tmp_path / "bundle")
    (tmp_path / "parent").mkdir()
    folder = released_workspace.rename(tmp_path / "parent/my%20model?v=2")
    shutil.copy(NEW_PAIRS, folder / "inbox/late.tsv")
    edit_params(folder, schedule={"nightly": None}, nightly={"model": str(bundle)})
    command = [SCRIPTS / "pairflow", "-C", folder, "schedule", "--port", 0]
    with running(command, tmp_path / "logs", Served.POLL_OFTEN):
        served = Served(tmp_path / "logs/log")
        run = served.start_run()
        assert served.outcome(run) == "COMPLETED"
        of_run = {"flow_runs": {"id": {"any_": [run]}}}
        assert served.ask("POST", "/task_runs/count", of_run).json()  # sent by websocket
    assert not proxy
    assert (folder / ".pairflow/prefect/prefect.db").stat().st_size
    assert list(folder.parent.iterdir()) == [folder]


def test_training_reaches_a_loopback_server_directly(
    released_workspace, prefect_api, proxy, monkeypatch
):
    monkeypatch.setenv("PREFECT_API_URL", prefect_api.replace("127.0.0.1", "localhost"))
    edit_params(released_workspace, train={"candidates": {"boosted_trees": {"trees": 5}}})
    prepare_data(released_workspace)
    assert "boosted_trees: done" in pairflow(released_workspace, "stage", "train").stderr
    assert not proxy


def test_another_machine_is_reached_through_the_proxy(released_workspace, proxy, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", "http://prefect.invalid/api")
    assert "answered 418" in pairflow(released_workspace, "nightly", code=1).stderr
    monkeypatch.setenv("PREFECT_API_URL", "https://prefect.invalid/api")
    monkeypatch.delenv("https_proxy")
    assert "socks5://" in pairflow(released_workspace, "nightly", code=2).stderr
    for name, value in loopback_exempted().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PAIRFLOW_NOTIFY", "json://chat.invalid/hook")
    notify(Workspace(released_workspace), "title", "body")
    assert {address.split("/")[2] for address in proxy} == {"prefect.invalid", "chat.invalid"}


@pytest.mark.parametrize(
    ("given", "used"),
    [("*", "*"), ("a.cn, 10.0.0.0/8,fd00::/8,::1", "a.cn,10.0.0.0/8,::1,localhost,127.0.0.1")],
)
def test_the_users_exemptions_are_kept(given, used, monkeypatch):
    monkeypatch.setenv("no_proxy", given)
    assert set(loopback_exempted().values()) == {used}
