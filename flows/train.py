"""The train flow: candidates in parallel, then the best of them into the registry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture

from pairflow.errors import PairflowError
from pairflow.flows.runtime.cluster import count_threads, count_workers
from pairflow.flows.runtime.flow_runs import submit_each
from pairflow.flows.runtime.remote import remote_workers
from pairflow.models.candidates import Plan
from pairflow.models.options import Candidate
from pairflow.progress import say
from pairflow.tasks.exchange import open_exchange
from pairflow.tasks.training.remote import receive_result, send_inputs, train_on_worker
from pairflow.tasks.training.rounds import conclude, start_run, train_rounds
from pairflow.workspace import Workspace

Submit = Callable[[str, Candidate, list[str]], PrefectFuture]
"""From a name, its options and the candidates finished earlier."""


class WithheldError(Exception):
    """Takes an error past Prefect, which would store its message, though that can quote a text."""

    error: Exception


@contextmanager
def _withheld(carried: Callable[[Exception], Exception] = lambda error: error) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        withheld = WithheldError(f"{type(error).__name__}. `pairflow train` shows the cause.")
        withheld.error = carried(error)
        raise withheld from None


def _in_words(error: Exception) -> PairflowError:
    """Unlike some errors, this can be sent from one process to another."""
    error = error.error if isinstance(error, WithheldError) else error
    expected = isinstance(error, PairflowError)
    return PairflowError(str(error) if expected else f"{type(error).__name__}: {error}")


@task(cache_policy=NO_CACHE, task_run_name="{name}")
def train_candidate(
    folder: str, name: str, candidate: Candidate, earlier: list[str], threads: int
) -> None:
    from pairflow.tasks.training.candidate import run_candidate

    with _withheld(_in_words):
        run_candidate(Workspace(Path(folder)), name, candidate, earlier, threads)


@flow(name="train")
def train_flow(folder: str, chosen: list[str]) -> None:
    workspace = Workspace(Path(folder))

    def train_round(_: Workspace, candidates: Plan, earlier: list[str]) -> dict[str, str]:
        alone = any(candidate.trains_alone for candidate in candidates.values())
        takes_turns = alone and not workspace.settings.compute.scheduler
        return _train_round(submit, candidates, earlier, 1 if takes_turns else workers)

    with _withheld():
        plan = start_run(workspace, chosen)
        with _trainers(workspace, plan) as (submit, workers):
            failures = train_rounds(workspace, plan, train_round)
        conclude(workspace, plan, failures)


@contextmanager
def _trainers(workspace: Workspace, plan: Plan) -> Iterator[tuple[Submit, int]]:
    """How to start a candidate, and how many can run at once."""
    compute = workspace.settings.compute

    def here(name: str, candidate: Candidate, earlier: list[str]) -> PrefectFuture:
        threads = count_threads(workspace, candidate)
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
            with _withheld(_in_words):
                workers.call(train_on_worker, exchange, name, candidate, earlier)
                receive_result(workspace, exchange, name)
            say(f"{name}: done")

        count = workers.count()
        send_inputs(workspace, exchange, plan.values())
        yield train_remotely.submit, count


def _train_round(
    submit: Submit, candidates: Plan, earlier: list[str], workers: int
) -> dict[str, str]:
    """Returns why each failed candidate failed."""
    failures = {}
    for name, future in submit_each(
        lambda name: submit(name, candidates[name], earlier), candidates, workers
    ):
        try:
            future.result()
        except Exception as error:
            failures[name] = str(_in_words(error))
            say(f"{name}: FAILED: {failures[name]}")
    return failures
