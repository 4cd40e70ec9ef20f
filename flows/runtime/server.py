"""The one Prefect server that a run's processes share."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from pairflow.errors import InputError, PairflowError
from pairflow.flows.runtime.environment import environment
from pairflow.workspace import Workspace

_START_SECONDS = 300
_SEND_SECONDS = 30
# Prefect's log, tracebacks included, still reaches its server and its UI.
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}


@contextmanager
def prefect_server(workspace: Workspace, lasting_port: int | None = None) -> Iterator[str]:
    """Uses the server in PREFECT_API_URL, or starts one on loopback. Yields its address.

    With `lasting_port` (0 for any), the server also runs schedules and shows its UI.
    Enter this before importing a flow: Prefect reads its home folder when it is imported.
    """
    home = workspace.runtime / "prefect"
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PairflowError(f"{home} cannot be written: {error.strerror}.") from None
    if address := os.environ.get("PREFECT_API_URL"):
        with (
            environment(PREFECT_HOME=os.environ.get("PREFECT_HOME", str(home)), **_QUIET),
            _server_errors(address, "Check it and its credentials, or unset PREFECT_API_URL."),
        ):
            _ask_once()
            yield address
        return
    port = _claim_port(lasting_port or 0)
    address = f"http://127.0.0.1:{port}/api"
    kind = "brief" if lasting_port is None else "lasting"
    with (
        environment(**_variables(home, address)),
        (home / f"{kind}-server.log").open("wb") as log,
        # The server stops when its input closes, so it cannot outlive even a killed run.
        subprocess.Popen(
            [sys.executable, "-P", "-m", "pairflow.flows.runtime.server_process", str(port), kind],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as server,
    ):
        # Imported while the server starts, rather than after it.
        import prefect.flow_engine  # noqa: F401
        from prefect.settings import PREFECT_API_URL, temporary_settings

        fix = f"Check the disk's free space, or see {log.name}."
        if not _wait_until_healthy(server, address):
            raise PairflowError(f"The Prefect server did not start. {fix}")
        with temporary_settings({PREFECT_API_URL: address}), _server_errors(address, fix):
            try:
                yield address
            finally:
                _send_what_is_queued()


def without_password(address: str) -> str:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _variables(home: Path, address: str) -> dict[str, str]:
    no_proxy = ",".join(
        filter(None, [os.environ.get("NO_PROXY"), os.environ.get("no_proxy"), "127.0.0.1"])
    )
    return _QUIET | {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": address,
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
        "PREFECT_API_DATABASE_MIGRATE_ON_START": "false",
        # By default any page open in a browser could call the server, and so start flows.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": address.removesuffix("/api"),
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "ui"),
        "NO_PROXY": no_proxy,
        "no_proxy": no_proxy,
    }


def _claim_port(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return probe.getsockname()[1]
    except OSError:
        raise InputError(
            f"Port {port} is in use. Choose another with --port, or set PREFECT_API_URL to use "
            "a Prefect server that is already running."
        ) from None


@contextmanager
def _server_errors(address: str, fix: str) -> Iterator[None]:
    from httpx import HTTPError, InvalidURL

    try:
        yield
    except (HTTPError, InvalidURL) as error:  # its text can hold the address's password
        response = getattr(error, "response", None)
        problem = f"answered {response.status_code}" if response else "did not answer"
        raise PairflowError(
            f"The Prefect server {without_password(address)} {problem}. {fix}"
        ) from None


def _ask_once() -> None:
    """A flow would wrap the same failure in an error of its own."""
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        client.read_flows(limit=1)


def _send_what_is_queued() -> None:
    """Left to the process's exit, logs and events would wait for a server that is gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=_SEND_SECONDS)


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
