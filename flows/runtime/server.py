"""The one Prefect server that a run's processes share."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from pairflow.errors import InputError, PairflowError, disk_advice, disk_errors
from pairflow.flows.runtime.processes import end_all
from pairflow.flows.runtime.proxies import choose_proxy_by_address, loopback_exempted
from pairflow.notify import notify
from pairflow.process import environment
from pairflow.progress import say
from pairflow.registry.history import now
from pairflow.workspace import Workspace

_START_SECONDS = 300
_SEND_SECONDS = 30
# Prefect's log, tracebacks included, still reaches its server and its UI.
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
# Relative to the server's folder: Prefect would put a path's % or ? into a URL as it is.
_DATABASE = {
    "PREFECT_SERVER_DATABASE_DRIVER": "sqlite+aiosqlite",
    "PREFECT_SERVER_DATABASE_NAME": "prefect.db",
}


@contextmanager
def prefect_server(workspace: Workspace, lasting_port: int | None = None) -> Iterator[str]:
    """Uses the server in PREFECT_API_URL, or starts one on loopback. Yields its address.

    With `lasting_port` (0 for any), the server also runs schedules and shows its UI.
    Enter this before importing a flow: Prefect reads its home folder when it is imported.
    """
    home = workspace.runtime / "prefect"
    with disk_errors(str(home)):
        home.mkdir(parents=True, exist_ok=True)
    variables = _QUIET | loopback_exempted()
    if address := os.environ.get("PREFECT_API_URL"):
        with (
            environment(PREFECT_HOME=os.environ.get("PREFECT_HOME", str(home)), **variables),
            _server_errors(
                address, lambda: "Check it and its credentials, or unset PREFECT_API_URL."
            ),
        ):
            _ask_once()
            yield address
        return
    port = _claim_port(lasting_port or 0)
    address = f"http://127.0.0.1:{port}/api"
    kind = "brief" if lasting_port is None else "lasting"
    with (
        environment(**variables, **_server_variables(home, address)),
        (home / f"{kind}-server.log").open("wb") as log,
        # The server stops when its input closes, so it cannot outlive even a killed run.
        subprocess.Popen(
            [sys.executable, "-P", "-m", "pairflow.flows.runtime.server_process", str(port), kind],
            cwd=home,
            env=_DATABASE | os.environ,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as server,
    ):
        # Imported while the server starts, rather than after it.
        import prefect.flow_engine  # noqa: F401
        from prefect.settings import PREFECT_API_URL, temporary_settings

        def fix() -> str:
            return disk_advice(home) or f"See {log.name}."

        def end_with_server() -> None:
            server.wait()
            if server.stdin and not server.stdin.closed:
                tell(workspace, "schedule stopped", f"Its Prefect server ended. {fix()}")
                end_all(PairflowError.exit_code)

        choose_proxy_by_address()
        if not _wait_until_healthy(server, address):
            raise PairflowError(f"The Prefect server did not start. {fix()}")
        if lasting_port is not None:
            threading.Thread(target=end_with_server, daemon=True).start()
        with temporary_settings({PREFECT_API_URL: address}), _server_errors(address, fix):
            try:
                yield address
            finally:
                _send_what_is_queued()


def tell(workspace: Workspace, title: str, body: str) -> None:
    say(f"{now()} {title}: {body}")
    notify(workspace, title, body)


def without_password(address: str) -> str:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _server_variables(home: Path, address: str) -> dict[str, str]:
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": address,
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
        "PREFECT_API_DATABASE_MIGRATE_ON_START": "false",
        # By default any page open in a browser could call the server, and so start flows.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": address.removesuffix("/api"),
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "ui"),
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
def _server_errors(address: str, fix: Callable[[], str]) -> Iterator[None]:
    from httpx import HTTPError, InvalidURL

    try:
        yield
    except (HTTPError, InvalidURL) as error:  # its text can hold the address's password
        response = getattr(error, "response", None)
        problem = f"answered {response.status_code}" if response else "did not answer"
        raise PairflowError(
            f"The Prefect server {without_password(address)} {problem}. {fix()}"
        ) from None


def _ask_once() -> None:
    """A flow would wrap the same failure in an error of its own."""
    from prefect.client.orchestration import get_client

    choose_proxy_by_address()
    try:
        client = get_client(sync_client=True)
    except ImportError, ValueError:  # its text can hold the proxy's password
        raise InputError(
            "PREFECT_API_URL cannot be used with these proxy or Prefect variables. A proxy has to "
            "be http://, or socks5:// after `pip install socksio`; no_proxy names hosts that need "
            "none."
        ) from None
    with client:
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
