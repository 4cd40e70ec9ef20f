"""The workers of a Dask scheduler, on machines that share no disk with this one.

Prefect's task stays here and waits for the worker, so workers need no way to a Prefect server.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, get_worker
from distributed.client import FutureCancelledError

from pairflow.errors import InputError, PairflowError
from pairflow.tasks.exchange import Machine
from pairflow.tasks.stages.source_hash import hash_source

_CONNECT_SECONDS = 10
_NO_WORKER_SECONDS = 60
_POLL_SECONDS = 5
# One job at a time in a worker, which gives it all its threads: torch's seed is process-wide.
_ONE_JOB = threading.Lock()


@dataclass(frozen=True)
class RemoteWorkers:
    client: Client
    address: str

    def count(self) -> int:
        """Waits a while if there are none."""
        deadline = time.monotonic() + _NO_WORKER_SECONDS
        while not (workers := self.client.nthreads()):
            if time.monotonic() > deadline:
                raise PairflowError(
                    f"The Dask scheduler {self.address} has no workers. "
                    f"Start one: dask worker {self.address}"
                )
            time.sleep(0.5)
        return len(workers)

    def call[Returned](self, job: Callable[..., Returned], *arguments: Any) -> Returned:
        """`job(machine, *arguments)` on a worker. If the worker dies, Dask gives it to another."""
        future = self.client.submit(_run_job, job, _code(job), arguments, pure=False)
        try:
            while True:
                try:
                    return future.result(timeout=_POLL_SECONDS)
                except TimeoutError:
                    if future.done():
                        return future.result()
                    self.count()
        except KilledWorker:
            raise PairflowError("Its Dask workers kept dying. Check their memory.") from None
        except (ModuleNotFoundError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "deserialization" not in str(error):
                raise
            raise InputError(
                f"The scheduler and the workers of {self.address} need the same pairflow as here. "
                "Install it there, and restart them."
            ) from None
        except FutureCancelledError:
            raise _unreachable(self.address) from None


@contextmanager
def remote_workers(address: str) -> Iterator[RemoteWorkers]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise _unreachable(address) from None
    with client:
        yield RemoteWorkers(client, address)


def _run_job[Returned](job: Callable[..., Returned], code: str, arguments: tuple) -> Returned:
    worker = get_worker()
    if code != _code(job):
        raise InputError(
            f"The Dask worker {worker.address} has another version of pairflow. "
            "Install the same one everywhere, and restart the workers."
        )
    with _ONE_JOB:
        return job(Machine(Path(worker.local_directory), worker.state.nthreads), *arguments)


def _code(job: Callable) -> str:
    return hash_source(job.__module__)


def _unreachable(address: str) -> PairflowError:
    return PairflowError(
        f"The Dask scheduler {address} could not be reached. Start it, or clear compute.scheduler."
    )
