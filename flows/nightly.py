"""The nightly flow: each new or changed file of the inbox, scored once."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from prefect import Task, flow, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.runtime import flow_run, task_run
from prefect.states import State
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from pairflow.bundles.transfer import upload_bundle
from pairflow.errors import InputError, PairflowError
from pairflow.flows.hooks import tell_outcome
from pairflow.flows.runtime.lifeline import end_with_parent
from pairflow.flows.runtime.submitting import submit_each
from pairflow.nightly.inbox import Pending, find_pending, into_shards
from pairflow.nightly.shard import Outcome, Run
from pairflow.nightly.tally import Tally
from pairflow.progress import say
from pairflow.scoring.manifests import RunManifest
from pairflow.storage.lease import LeaseLostError
from pairflow.tasks import nightly as steps
from pairflow.tasks.exchange import open_exchange
from pairflow.workspace import Workspace

DRIFT_EVENT = "pairflow.drift.detected"
_SHARDS_AT_ONCE = 3  # one reads, one is in the model, and one writes
_FAILURES_SHOWN = 10


class FailedFilesError(PairflowError):
    """The run finished, but some inputs have no scores."""

    def __init__(self, summary: RunManifest) -> None:
        self.summary = summary
        shown = list(summary.failures.items())[:_FAILURES_SHOWN]
        super().__init__(
            f"{len(summary.failures):,} of the inbox's files could not be scored. "
            "Mend or replace them, and the next run takes them."
            + "".join(f"\n  {name}: {why}" for name, why in shown)
        )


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
    settings = workspace.settings.nightly
    source, target = steps.choose_folders(workspace, inbox, output)
    retried: Callable = task(
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(settings.retry_seconds),
        retry_delay_seconds=settings.retry_seconds or None,
        retry_condition_fn=_is_transient,
    )
    with ExitStack() as held:

        def take_turn() -> Run:
            return held.enter_context(steps.start_run(workspace, source, target))

        run = retried(take_turn)()
        pinned = retried(steps.pin_model)(workspace, model or settings.model)
        rescore_with = pinned.digest if rescore else None
        pending, unchanged = retried(find_pending)(source, target, rescore_with)
        outcomes = _score(workspace, run, pinned, pending, retried) if pending else []
        summary = retried(steps.finish_run)(run, pinned, quote(outcomes), unchanged)
    _publish_drift(summary)
    if summary.failures:
        raise FailedFilesError(summary)
    return summary


def _score(
    workspace: Workspace,
    run: Run,
    model: steps.PinnedModel,
    files: list[Pending],
    retried: Callable,
) -> list[Outcome]:
    tally, outcomes = Tally(files, say), []
    with _scorers(workspace, run, model, tally, retried) as (score_shard, at_once):
        scoring = retried(score_shard).with_options(name="score_shard")
        with ThreadPoolTaskRunner[Outcome](max_workers=at_once) as threads, closing(tally):
            for shard, future in submit_each(
                lambda shard: threads.submit(scoring, {"shard": quote(shard)}),
                into_shards(files, at_once),
                at_once,
            ):
                outcomes.append(future.result())
                tally.add_files(shard)
    return outcomes


@contextmanager
def _scorers(
    workspace: Workspace, run: Run, model: steps.PinnedModel, tally: Tally, retried: Callable
) -> Iterator[tuple[Callable[[list[Pending]], Outcome], int]]:
    """How to score a shard, and how many can run at once."""
    scheduler = workspace.settings.compute.scheduler
    if scheduler and not (run.inbox.is_remote and run.output.is_remote):
        say("Scoring on this machine: Dask's workers need the inbox and the output on S3")
        scheduler = None
    if not scheduler:
        scorer, scratch = steps.load_for(run, model, tally), steps.scratch_folder(workspace)
        yield (
            lambda shard: scorer.score(shard, scratch, resume=task_run.get_run_count() > 1),
            _SHARDS_AT_ONCE,
        )
        return
    from pairflow.flows.runtime.remote import remote_workers

    with (
        open_exchange(workspace, "nightly", run.output) as exchange,
        remote_workers(scheduler) as workers,
    ):

        def score_remotely(shard: list[Pending]) -> Outcome:
            outcome = workers.call(steps.score_on_worker, run, model, exchange, shard)
            tally.add_pairs(sum(manifest.rows for manifest in outcome.manifests))
            return outcome

        retried(upload_bundle)(model.folder, exchange)
        yield score_remotely, workers.count()


def _is_transient(task: Task, run: object, state: State) -> bool:
    error = state.data
    if not isinstance(error, PairflowError) or isinstance(error, InputError | LeaseLostError):
        return False
    say(f"warning: {error}")
    return True


def _publish_drift(summary: RunManifest) -> None:
    if not summary.drift:
        return
    create_table_artifact(
        [{"measure": name} | shift.model_dump() for name, shift in summary.drift.items()],
        key="pairflow-drift",
        description=f"{summary.profile.pairs:,} new pairs against model {summary.model_version}",
    )
    if not (marked := summary.marked_shifts):
        return
    changes = ", ".join(f"{name} {s.reference:g} → {s.current:g}" for name, s in marked.items())
    warning = f"The new pairs differ markedly from the model's validation pairs: {changes}."
    get_run_logger().warning(warning)
    say(f"warning: {warning}")
    emit_event(
        DRIFT_EVENT,
        {"prefect.resource.id": f"pairflow.nightly.{flow_run.get_id()}"},
        payload=summary.model_dump(include={"run", "output", "model_version", "drift"}),
    )
