"""The nightly flow: each new or changed file of the inbox, scored once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from prefect import Task, flow, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.runtime import deployment, flow_run, task_run
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from pairflow.bundles.transfer import upload_bundle
from pairflow.flows.runtime.flow_runs import submit_each, tell_outcome
from pairflow.flows.runtime.processes import end_with_parent
from pairflow.nightly import runs
from pairflow.nightly.pieces import SpreadScorer
from pairflow.nightly.runs import FailedFilesError
from pairflow.nightly.shard import SHARD_BYTES, Outcome, Pending, Run, ShardScorer, into_shards
from pairflow.progress import Progress, say
from pairflow.scoring.manifests import RunManifest
from pairflow.tasks import nightly as steps
from pairflow.tasks.exchange import open_exchange
from pairflow.workspace import Workspace

DRIFT_EVENT = "pairflow.drift.detected"
_SHARDS_AT_ONCE = 3  # one reads, one is in the model, and one writes


@flow(name="nightly", persist_result=False, on_completion=[tell_outcome], on_failure=[tell_outcome])
def nightly_flow(
    folder: str = ".",
    inbox: str | None = None,
    output: str | None = None,
    model: str | None = None,
    rescore: bool = False,
) -> RunManifest:
    """Scores the inbox's new and changed files. Parameters left empty come from params.yaml."""
    end_with_parent()
    workspace = Workspace.open(folder)
    record = steps.run_night(
        workspace,
        inbox,
        output,
        model,
        step=partial(_step, workspace),
        score=partial(_score, workspace),
        rescore=rescore,
        is_scheduled=bool(deployment.get_id()),
    )
    _publish_drift(record)
    if record.failures:
        raise FailedFilesError(record)
    return record


def _as_task(workspace: Workspace, work: Callable) -> Task:
    """It takes its arguments as one quoted tuple, which Prefect neither walks nor copies."""

    def guarded(arguments: tuple) -> object:
        with runs.without_user_text():
            return work(*arguments)

    delays = workspace.settings.nightly.retry_seconds
    return task(
        name=work.__name__,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(delays),
        retry_delay_seconds=delays or None,
        retry_condition_fn=lambda task, run, state: runs.worth_retrying(state.data),
    )(guarded)


def _step(workspace: Workspace, work: Callable, *arguments: object) -> Any:
    return _as_task(workspace, work)(quote(arguments))


def _score(
    workspace: Workspace,
    run: Run,
    model: steps.PinnedModel,
    files: list[Pending],
    record: RunManifest,
) -> None:
    progress, ended = Progress("nightly", "rows"), threading.Event()
    size, size_done, files_done, expected = sum(file.entry.size for file in files), 0, 0, 0

    def count_rows(rows: int) -> None:
        if ended.is_set():  # shards that are still at work stop at their next batch
            raise InterruptedError
        progress.step(progress.done + rows, expected)

    with (
        _scorers(workspace, run, model, count_rows) as (score_shard, at_once),
        ThreadPoolTaskRunner[Outcome](max_workers=at_once) as threads,
        ExitStack() as stack,
    ):
        stack.callback(ended.set)
        scoring = _as_task(workspace, score_shard)
        for shard, future in submit_each(
            lambda shard: threads.submit(scoring, {"arguments": quote((shard,))}),
            into_shards(files, at_once),
            at_once,
        ):
            steps.add_outcome(record, model, shard, future.result())
            files_done += len(shard)
            size_done += sum(file.entry.size for file in shard)
            progress.remark = f", {files_done:,} of {len(files):,} files"
            if size_done * 10 > size:  # a few small files say little of the rest
                expected = record.rows * size // size_done


@contextmanager
def _scorers(
    workspace: Workspace, run: Run, model: steps.PinnedModel, count_rows: Callable[[int], None]
) -> Iterator[tuple[Callable[[list[Pending]], Outcome], int]]:
    """How to score a shard, and how many can run at once."""
    scheduler, places = workspace.settings.compute.scheduler, run.places
    if scheduler and not (places.inbox.is_remote and places.output.is_remote):
        say("Scoring on this machine: Dask's workers need the inbox and the output on S3")
        scheduler = None

    def score_here(scorer: ShardScorer, shard: list[Pending]) -> Outcome:
        resume = task_run.get_run_count() > 1
        return scorer.score(shard, steps.scratch_folder(workspace), resume=resume)

    if not scheduler:
        scorer = steps.load_for(run, model, count_rows)

        def score_shard(shard: list[Pending]) -> Outcome:
            return score_here(scorer, shard)

        yield score_shard, _SHARDS_AT_ONCE
        return
    from pairflow.flows.runtime.remote import remote_workers

    with (
        open_exchange(workspace, "nightly", places.output) as exchange,
        remote_workers(scheduler) as workers,
    ):

        def score_remotely(shard: list[Pending]) -> Outcome:
            if run.job.name == "score" and shard[0].entry.size > SHARD_BYTES:
                send = partial(workers.call, steps.score_piece_on_worker, run, model, exchange)
                here = vars(steps.load_for(run, model, count_rows))
                spread = SpreadScorer(**here, exchange=exchange, send=send, workers=workers.count())
                return score_here(spread, shard)
            outcome = workers.call(steps.score_on_worker, run, model, exchange, shard)
            count_rows(sum(manifest.rows for manifest in outcome.manifests))
            return outcome

        _step(workspace, upload_bundle, model.folder, exchange)
        yield score_remotely, workers.count()


def _publish_drift(summary: RunManifest) -> None:
    if not summary.drift:
        return
    create_table_artifact(
        [{"measure": name} | shift.model_dump() for name, shift in summary.drift.items()],
        key="pairflow-drift",
        description=f"{summary.profile.pairs:,} new pairs against model {summary.model_version}",
    )
    if not summary.marked_shifts:
        return
    get_run_logger().warning(warning := runs.describe_drift(summary))
    say(f"warning: {warning}")
    emit_event(
        DRIFT_EVENT,
        {"prefect.resource.id": f"pairflow.nightly.{flow_run.get_id()}"},
        payload=summary.model_dump(include={"run", "output", "model_version", "drift"}),
    )
