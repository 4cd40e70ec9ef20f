"""The Dask workers that train candidates."""

import logging
import signal
from multiprocessing import resource_tracker

import dask
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner
from prefect_dask import DaskTaskRunner

from pairflow.flows.runtime import proxies
from pairflow.models.options import Candidate
from pairflow.process import usable_cores
from pairflow.workspace import Workspace

# Dask's default returns freed memory to the system at once. Training then faults it back in at
# every step, which takes as long as the arithmetic.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 256 << 20, "MALLOC_MMAP_THRESHOLD_": 32 << 20}
# Threads that spin while they wait stall each other when the machine has other work. Even a short
# spin, which saves a third of a step on a quiet machine, makes it 7 times as long on a busy one.
_SLEEP_WHILE_WAITING = {"OMP_WAIT_POLICY": "passive"}
_MOST_THREADS_FOR_A_SMALL_NETWORK = 4


def count_threads(workspace: Workspace, candidate: Candidate) -> int:
    """A small network's is set by the machine alone, since its last digits depend on it."""
    if not candidate.trains_alone:
        return _threads_side_by_side()
    return usable_cores(candidate.most_threads or workspace.settings.compute.workers)


def _threads_side_by_side() -> int:
    return min(max(usable_cores() // 4, 1), _MOST_THREADS_FOR_A_SMALL_NETWORK)


def count_workers(workspace: Workspace, jobs: int) -> int:
    room = usable_cores() // _threads_side_by_side()
    return min(jobs, room, workspace.settings.compute.workers or room)


def task_runner(workspace: Workspace, jobs: int) -> TaskRunner:
    if workspace.settings.compute.scheduler:
        return ThreadPoolTaskRunner(max_workers=jobs)  # each thread waits for a remote worker
    setting = "distributed.nanny.pre-spawn-environ"
    dask.config.set({setting: dask.config.get(setting) | _KEEP_FREED_MEMORY | _SLEEP_WHILE_WAITING})
    # Starting the tracker unblocks Ctrl-C, which would give each worker a traceback to print.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    resource_tracker.ensure_running()
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    return DaskTaskRunner(
        cluster_kwargs={
            "n_workers": count_workers(workspace, jobs),
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "dashboard_address": None,
            "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            "memory_limit": 0,  # or Dask would pause a worker at its even share of the memory
            "local_directory": str(workspace.runtime / "dask"),
            "preload": [proxies.__name__],
            "silence_logs": logging.ERROR,
        }
    )
