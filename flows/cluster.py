"""The Dask workers that train candidates."""

import logging

import dask
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner
from prefect_dask import DaskTaskRunner

from pairflow.cores import usable_cores
from pairflow.workspace import Workspace

# Dask's default returns freed memory to the system at once. Training then faults it back in at
# every step, which takes as long as the arithmetic.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 256 << 20, "MALLOC_MMAP_THRESHOLD_": 32 << 20}


def threads_for_each() -> int:
    """Set by the machine alone, since a model's last digits depend on its number of threads."""
    return min(max(usable_cores() // 4, 1), 4)


def count_workers(workspace: Workspace, jobs: int) -> int:
    room = usable_cores() // threads_for_each()
    return min(jobs, room, workspace.settings.compute.workers or room)


def task_runner(workspace: Workspace, jobs: int) -> TaskRunner:
    if workspace.settings.compute.scheduler:
        return ThreadPoolTaskRunner(max_workers=jobs)  # each thread waits for a remote worker
    setting = "distributed.nanny.pre-spawn-environ"
    dask.config.set({setting: dask.config.get(setting) | _KEEP_FREED_MEMORY})
    return DaskTaskRunner(
        cluster_kwargs={
            "n_workers": count_workers(workspace, jobs),
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "dashboard_address": None,
            "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            "memory_limit": 0,  # or Dask would pause a worker at its even share of the memory
            "local_directory": str(workspace.runtime / "dask"),
            "silence_logs": logging.ERROR,
        }
    )
