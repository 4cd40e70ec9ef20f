"""The train flow: candidates in parallel, then the best of them into the registry."""

from itertools import groupby
from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture, as_completed

from pairflow.cores import usable_cores
from pairflow.errors import PairflowError
from pairflow.flows.cluster import threads_for_each
from pairflow.models.candidates import plan_candidates, round_of
from pairflow.settings.candidates import Candidate
from pairflow.tasks.fit import drop_outdated
from pairflow.tasks.outputs import fresh_folder, say
from pairflow.tasks.publish import publish_reports
from pairflow.tasks.register import register_winners
from pairflow.tasks.results import Result
from pairflow.tasks.select import rank
from pairflow.workspace import Workspace


@task(cache_policy=NO_CACHE, task_run_name="{name}")
def train_candidate(
    folder: str, name: str, candidate: Candidate, earlier: list[str], threads: int
) -> None:
    from pairflow.tasks.candidate import run_candidate

    run_candidate(Workspace(Path(folder)), name, candidate, earlier, threads)


@flow(name="train")
def train_flow(folder: str, chosen: list[str], workers: int) -> None:
    workspace = Workspace(Path(folder))
    plan = plan_candidates(workspace.settings, chosen)
    drop_outdated(workspace.artifacts)
    fresh_folder(workspace.artifacts / "train")
    finished: list[str] = []
    failures: dict[str, str] = {}
    in_rounds = sorted(plan.items(), key=lambda item: round_of(item[1]))
    for _, candidates in groupby(in_rounds, key=lambda item: round_of(item[1])):
        current = dict(candidates)
        failures |= _train_round(workspace, current, finished, workers)
        finished = finished + [name for name in current if name not in failures]
        if not finished:
            raise PairflowError("Every candidate failed. The causes are above.")
    results = [Result.read(workspace.artifacts, name) for name in finished]
    ranked = rank(results, workspace.settings.train)
    publish_reports(workspace, ranked, failures)
    register_winners(workspace, ranked)


def _train_round(
    workspace: Workspace, candidates: dict[str, Candidate], earlier: list[str], workers: int
) -> dict[str, str]:
    """Returns why each failed candidate failed."""
    # A student trains alone, so it gets every core.
    alone = len(candidates) == 1 and bool(earlier)
    threads = usable_cores(workspace.settings.compute.workers) if alone else threads_for_each()
    waiting = list(candidates)
    running: dict[PrefectFuture, str] = {}
    failures = {}
    while waiting or running:
        # No more than can run: Dask would blame a dead worker on the tasks queued there too.
        while waiting and len(running) < workers:
            name = waiting.pop(0)
            arguments = str(workspace.folder), name, candidates[name], earlier, threads
            running[train_candidate.submit(*arguments)] = name
        future = next(as_completed(list(running)))
        name = running.pop(future)
        try:
            future.result()
        except Exception as error:
            expected = isinstance(error, PairflowError)
            failures[name] = str(error) if expected else f"{type(error).__name__}: {error}"
            say(f"{name}: FAILED: {failures[name]}")
    return failures
