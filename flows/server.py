"""The one Prefect server that a run's processes share."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

from filelock import FileLock

from pairflow.errors import PairflowError
from pairflow.flows.environment import environment
from pairflow.workspace import Workspace

_START_SECONDS = 300
# Prefect's log, tracebacks included, still reaches its server and its UI.
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}


@contextmanager
def prefect_server(workspace: Workspace) -> Iterator[str]:
    """Uses the server in PREFECT_API_URL, or starts one on loopback. Yields its address.

    Enter this before importing a flow: Prefect reads its home folder when it is imported.
    """
    if address := os.environ.get("PREFECT_API_URL"):
        with environment(**_QUIET):
            yield address
        return
    home = workspace.runtime / "prefect"
    home.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}/api"
    no_proxy = ",".join(
        filter(None, [os.environ.get("NO_PROXY"), os.environ.get("no_proxy"), "127.0.0.1"])
    )
    with (
        environment(
            PREFECT_HOME=str(home),
            PREFECT_API_URL=address,
            PREFECT_API_BLOCKS_REGISTER_ON_START="false",
            NO_PROXY=no_proxy,
            no_proxy=no_proxy,
            **_QUIET,
        ),
        (home / "server.log").open("wb") as log,
        FileLock(home / "start.lock") as starting,  # two servers must not migrate one database
        # The server stops when its input closes, so it cannot outlive even a killed run.
        subprocess.Popen(
            [sys.executable, "-P", "-m", "pairflow.flows.server_process", str(port)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as server,
    ):
        from prefect.settings import PREFECT_API_URL, temporary_settings

        if not _wait_until_healthy(server, address):
            raise PairflowError(f"The Prefect server did not start. See {log.name}.")
        starting.release()
        with temporary_settings({PREFECT_API_URL: address}):
            try:
                yield address
            finally:
                _send_what_is_queued()


def _send_what_is_queued() -> None:
    """Left to the process's exit, logs and events would wait for a server that is gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=30)


def _wait_until_healthy(server: subprocess.Popen[bytes], address: str) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            build_opener(ProxyHandler({})).open(f"{address}/health", timeout=5).close()
        except OSError:
            time.sleep(0.1)
        else:
            return True
    return False
