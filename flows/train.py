"""The train flow: candidates in parallel, then the best of them into the registry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture

from pairflow.errors import PairflowError
from pairflow.flows.runtime.cluster import TAKING_TURNS, count_threads, count_workers
from pairflow.flows.runtime.remote import remote_workers
from pairflow.flows.runtime.submitting import submit_each
from pairflow.models.candidates import plan_candidates, round_of
from pairflow.progress import say
from pairflow.settings.candidates import Candidate
from pairflow.tasks.exchange import open_exchange
from pairflow.tasks.outputs import fresh_folder
from pairflow.tasks.parts import read_task
from pairflow.tasks.training.cache import drop_outdated
from pairflow.tasks.training.publish import publish_reports
from pairflow.tasks.training.register import register_winners
from pairflow.tasks.training.remote import receive_result, send_inputs, train_on_worker
from pairflow.tasks.training.results import Result
from pairflow.tasks.training.select import rank
from pairflow.workspace import Workspace

Submit = Callable[[str, Candidate, list[str]], PrefectFuture]
"""From a name, its options and the candidates finished earlier."""


@task(cache_policy=NO_CACHE, task_run_name="{name}")
def train_candidate(
    folder: str, name: str, candidate: Candidate, earlier: list[str], threads: int
) -> None:
    from pairflow.tasks.training.candidate import run_candidate

    run_candidate(Workspace(Path(folder)), name, candidate, earlier, threads)


@flow(name="train")
def train_flow(folder: str, chosen: list[str]) -> None:
    workspace = Workspace(Path(folder))
    plan = plan_candidates(workspace.settings, chosen)
    drop_outdated(workspace.artifacts)
    fresh_folder(workspace.artifacts / "train")
    finished: list[str] = []
    failures: dict[str, str] = {}
    in_rounds = sorted(plan.items(), key=lambda item: round_of(item[1]))
    with _trainers(workspace, plan) as (submit, workers):
        for round, candidates in groupby(in_rounds, key=lambda item: round_of(item[1])):
            current = dict(candidates)
            takes_turns = round in TAKING_TURNS and not workspace.settings.compute.scheduler
            failures |= _train_round(submit, current, finished, 1 if takes_turns else workers)
            finished = finished + [name for name in current if name not in failures]
    if not finished:
        raise PairflowError("Every candidate failed. The causes are above.")
    results = [Result.read(workspace.artifacts, name) for name in finished]
    ranked = rank(results, workspace.settings.train, read_task(workspace.artifacts))
    publish_reports(workspace, ranked, failures)
    register_winners(workspace, ranked)


@contextmanager
def _trainers(workspace: Workspace, plan: dict[str, Candidate]) -> Iterator[tuple[Submit, int]]:
    """How to start a candidate, and how many can run at once."""
    compute = workspace.settings.compute

    def here(name: str, candidate: Candidate, earlier: list[str]) -> PrefectFuture:
        threads = count_threads(workspace, round_of(candidate))
        return train_candidate.submit(str(workspace.folder), name, candidate, earlier, threads)

    if not compute.scheduler:
        yield here, count_workers(workspace, len(plan))
        return
    with (
        open_exchange(workspace, "train") as exchange,
        remote_workers(compute.scheduler) as workers,
    ):

        @task(cache_policy=NO_CACHE, task_run_name="{name}")
        def train_remotely(name: str, candidate: Candidate, earlier: list[str]) -> None:
            say(f"{name}: training on {compute.scheduler}")
            workers.call(train_on_worker, exchange, name, candidate, earlier)
            receive_result(workspace, exchange, name)
            say(f"{name}: done")

        count = workers.count()
        send_inputs(workspace, exchange, plan.values())
        yield train_remotely.submit, count


def _train_round(
    submit: Submit, candidates: dict[str, Candidate], earlier: list[str], workers: int
) -> dict[str, str]:
    """Returns why each failed candidate failed."""
    failures = {}
    for name, future in submit_each(
        lambda name: submit(name, candidates[name], earlier), candidates, workers
    ):
        try:
            future.result()
        except Exception as error:
            expected = isinstance(error, PairflowError)
            failures[name] = str(error) if expected else f"{type(error).__name__}: {error}"
            say(f"{name}: FAILED: {failures[name]}")
    return failures
