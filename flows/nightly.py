"""The nightly flow: each new or changed file of the inbox, scored once."""

from contextlib import ExitStack
from pathlib import Path

from prefect import Task, flow, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.runtime import flow_run, task_run
from prefect.states import State
from prefect.utilities.annotations import quote

from pairflow.data.lease import LeaseLostError
from pairflow.errors import InputError, PairflowError
from pairflow.flows.submitting import submit_each
from pairflow.scoring.inbox import Pending, find_pending, into_shards
from pairflow.scoring.manifests import RunManifest
from pairflow.scoring.shard import Outcome, Run
from pairflow.tasks import nightly as steps
from pairflow.tasks.outputs import say
from pairflow.tasks.progress import Progress
from pairflow.workspace import Workspace

DRIFT_EVENT = "pairflow.drift.detected"
_SHARDS_AT_ONCE = 2  # one reads and writes while the other is in the model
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


def score_shard(run: Run, model: steps.PinnedModel, files: list[Pending], scratch: Path) -> Outcome:
    return steps.score_shard(run, model, files, scratch, resume=task_run.get_run_count() > 1)


@flow(name="nightly", persist_result=False)
def nightly_flow(
    folder: str = ".",
    inbox: str | None = None,
    output: str | None = None,
    model: str | None = None,
    rescore: bool = False,
) -> RunManifest:
    """Scores the inbox's new and changed files. Parameters left empty come from params.yaml."""
    workspace = Workspace.open(folder)
    settings = workspace.settings.nightly
    source, target = steps.choose_folders(workspace, inbox, output)
    retried = task(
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
        scoring, scratch = retried(score_shard), steps.scratch_folder(workspace)
        outcomes: list[Outcome] = []
        progress, done = Progress("nightly"), 0
        progress.step(done, len(pending))
        for shard, future in submit_each(
            lambda shard: scoring.submit(run, pinned, quote(shard), scratch),
            into_shards(pending, _SHARDS_AT_ONCE),
            _SHARDS_AT_ONCE,
        ):
            outcomes.append(future.result())
            done += len(shard)
            progress.step(done, len(pending))
        summary = retried(steps.finish_run)(run, pinned, quote(outcomes), unchanged)
    _publish_drift(summary)
    if summary.failures:
        raise FailedFilesError(summary)
    return summary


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
