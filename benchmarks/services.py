"""Real servers on loopback, for the benchmarks and the tests."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any
from urllib.request import ProxyHandler, build_opener

import httpx
import psutil
from commands import SCRIPTS

import pairflow  # noqa: F401 - turns off the telemetry of the servers started here

ACCESS_KEY, SECRET_KEY = "pairflow-test", "pairflow-test-secret"

_NO_FILE = f"{os.devnull}/none"  # DVC refuses the null device itself


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(
    condition: Callable[[], object], what: str, seconds: float = 120, pause: float = 0.05
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)


def answers(address: str) -> bool:
    try:
        build_opener(ProxyHandler({})).open(address, timeout=5).close()
    except OSError:
        return False
    return True


def family(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def kill_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in family(pid):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def child_running(pid: int, module: str) -> psutil.Process | None:
    for process in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            if f"pairflow.flows.runtime.{module}" in process.cmdline():
                return process
    return None


def wait_until_ended(processes: Sequence[psutil.Process], seconds: float = 20) -> None:
    def ended(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(ended, processes)), "every process to end", seconds)


class Served:
    """The nightly deployment of a running `pairflow schedule`, through Prefect's API."""

    POLL_OFTEN = MappingProxyType({"PREFECT_RUNNER_POLL_FREQUENCY": "1"})

    def __init__(self, log: Path) -> None:
        """`log` has the command's output."""
        wait_for(lambda: "retrain/" in log.read_text(), "the server")
        address = log.read_text().split("Prefect: ")[1].split()[0]
        self._client = httpx.Client(base_url=f"{address}/api", trust_env=False, timeout=60)
        wait_for(self._find, "the deployment")
        self.deployment = self._find()[0]["id"]

    def ask(self, method: str, path: str, body: object = None) -> httpx.Response:
        while (answer := self._client.request(method, path, json=body)).status_code == 503:
            time.sleep(0.1)  # its database is busy
        return answer.raise_for_status()

    def start_run(self) -> str:
        """Due now, so that it takes the path of a run that cron has scheduled."""
        address = f"/deployments/{self.deployment}/create_flow_run"
        return self.ask("POST", address, {"state": {"type": "SCHEDULED"}}).json()["id"]

    def state(self, run: str) -> str:
        return self.ask("GET", f"/flow_runs/{run}").json()["state_type"]

    def wait_while(self, run: str, *states: str) -> str:
        """Returns the state that follows."""
        wait_for(lambda: self.state(run) not in states, "a run", pause=0.3)
        return self.state(run)

    def outcome(self, run: str) -> str:
        return self.wait_while(run, "SCHEDULED", "PENDING", "RUNNING")

    def _find(self) -> list[dict]:
        nightly = {"flows": {"name": {"any_": ["nightly"]}}}
        return self.ask("POST", "/deployments/filter", nightly).json()


def kill_dask_workers(parents: Sequence[subprocess.Popen[bytes]]) -> None:
    """Their nannies start new ones."""
    for parent in parents:
        for process in psutil.Process(parent.pid).children(recursive=True):
            if "spawn_main" in " ".join(process.cmdline()):
                process.kill()


@contextmanager
def running(
    command: Sequence[object],
    folder: Path,
    variables: Mapping[str, str] | None = None,
    **options: Any,
) -> Iterator[subprocess.Popen[bytes]]:
    """In that folder, which also gets its output as `log`."""
    folder.mkdir(parents=True, exist_ok=True)
    environment = {**os.environ, **(variables or {})}
    with (
        (folder / "log").open("ab") as log,
        subprocess.Popen(
            list(map(str, command)), cwd=folder, env=environment, stdout=log, stderr=log, **options
        ) as process,
    ):
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_tree(process.pid)


def s3_variables(endpoint: str) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": _NO_FILE,
        "AWS_SHARED_CREDENTIALS_FILE": _NO_FILE,
    }


def use_only_s3(endpoint: str) -> None:
    """Points this process and its children at that server, and away from any real account."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(s3_variables(endpoint))


@contextmanager
def minio_server(binary: str, folder: Path, port: int | None = None) -> Iterator[str]:
    address = f"127.0.0.1:{port or free_port()}"
    variables = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [Path(binary).resolve(), "server", "--quiet", "--address", address, "data"]
    with running(command, folder, variables):
        wait_for(lambda: answers(f"http://{address}/minio/health/cluster"), "MinIO")
        yield f"http://{address}"


@contextmanager
def mlflow_server(folder: Path) -> Iterator[str]:
    port = free_port()
    options = f"--backend-store-uri sqlite:///mlflow.db --host 127.0.0.1 --port {port} --workers 1"
    # Background jobs need the full mlflow package. The registry does not.
    variables = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running([SCRIPTS / "mlflow", "server", *options.split()], folder, variables):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"), "MLflow")
        yield f"http://127.0.0.1:{port}"


@dataclass(frozen=True)
class Cluster:
    address: str
    nannies: list[subprocess.Popen[bytes]]


@contextmanager
def dask_cluster(folder: Path) -> Iterator[Cluster]:
    """A scheduler and two workers, each in a folder of its own."""
    from distributed import Client

    port, dask = free_port(), SCRIPTS / "dask"
    address = f"tcp://127.0.0.1:{port}"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [dask, "worker", address, *loopback, "--nthreads", 1, "--local-directory", "."]
    with (
        running([dask, "scheduler", "--port", port, *loopback], folder / "scheduler"),
        running(worker, folder / "worker-0") as first,
        running(worker, folder / "worker-1") as second,
    ):
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield Cluster(address, [first, second])
