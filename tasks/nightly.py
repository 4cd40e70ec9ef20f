"""The steps of a nightly run."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import REFERENCE_FILE, Manifest
from pairflow.bundles.transfer import cached_bundle
from pairflow.data.labels import LabelKind
from pairflow.errors import PairflowError
from pairflow.evaluation.drift import Profile, Reference
from pairflow.nightly import runs
from pairflow.nightly.columns import Columns
from pairflow.nightly.inbox import Places, Survey
from pairflow.nightly.job import Job
from pairflow.nightly.journal import finish_changes
from pairflow.nightly.layout import Layout
from pairflow.nightly.output import align_output
from pairflow.nightly.pairs import PairScorer
from pairflow.nightly.pieces import score_piece
from pairflow.nightly.questions import Finder, QuestionScorer
from pairflow.nightly.runs import earlier_runs, new_run_name, without_user_text
from pairflow.nightly.shard import Outcome, Pending, Run, ShardScorer, find_pending, shard_name
from pairflow.notify import notify
from pairflow.pair_tasks.catalog import load_task
from pairflow.progress import say, say_passed_over
from pairflow.registry.refs import resolve_ref
from pairflow.scoring.manifests import RunManifest, printable
from pairflow.scoring.scorer import Scorer
from pairflow.storage.files import fresh_folder
from pairflow.storage.folders import Folder
from pairflow.storage.lease import hold_lease, hold_lock
from pairflow.tasks.exchange import Machine
from pairflow.workspace import Workspace

NIGHTLY_LOCK = "nightly.lock"


@dataclass(frozen=True)
class PinnedModel:
    """The one model of a run, whatever is promoted meanwhile."""

    folder: Path
    version: str
    digest: str
    label_kind: LabelKind


def run_night(
    workspace: Workspace,
    inbox: str | None,
    output: str | None,
    model: str | None,
    *,
    step: Callable[..., Any],
    score: Callable[[Run, PinnedModel, list[Pending], RunManifest], None],
    rescore: bool = False,
    is_scheduled: bool = False,
) -> RunManifest:
    """`step(work, *arguments)` does a step, and tries it again after a passing error."""
    record = RunManifest()
    with ExitStack() as held, runs.recording_failure(workspace, inbox, output, record):
        places = Places.of(workspace, inbox, output)

        def take_turn() -> Run:
            return held.enter_context(start_run(workspace, places))

        run = step(take_turn)
        record.run = run.name
        # `pairflow schedule` tells of its own runs' crashes.
        if step(runs.record_start, workspace, places, record) and not is_scheduled:
            notify(workspace, "nightly crashed", "The last run was killed. This one does the rest.")
        pinned = step(pin_model, workspace, model or workspace.settings.nightly.model)
        run, pending = step(plan_run, workspace, run, pinned, rescore, record)
        if pending:
            score(run, pinned, pending, record)
        if pending and run.layout.column_kind != pinned.label_kind:
            step(align, workspace, run, pinned)  # the last wider labels may have gone
        silence_is_news = step(runs.save_record, workspace, places, record)
    runs.announce(workspace, record, silence_is_news=silence_is_news)
    if record.silent:
        say(f"warning: {runs.describe_silence(record)}")
    return record


def has_nothing_new(workspace: Workspace, inbox: str | None, output: str | None) -> bool:
    """By a look that takes no lock and changes nothing."""
    with suppress(PairflowError), without_user_text():  # the run itself reports it
        return not find_pending(Survey.take(Places.of(workspace, inbox, output), download=False))
    return False


def run_idle_night(
    workspace: Workspace, inbox: str | None, output: str | None, model: str | None
) -> RunManifest:
    """Without Prefect, whose start would take most of the time. A late file waits for the next."""

    def step(work: Callable, *arguments: object) -> object:
        for delay in workspace.settings.nightly.retry_seconds:
            try:
                with without_user_text():
                    return work(*arguments)
            except PairflowError as error:
                if not runs.worth_retrying(error):
                    raise
                time.sleep(delay)
        return work(*arguments)

    return run_night(workspace, inbox, output, model, step=step, score=lambda *late: None)


def pin_model(workspace: Workspace, ref: str) -> PinnedModel:
    folder, version = resolve_ref(ref, workspace.folder)
    manifest = Manifest.verify(folder)
    kind = load_task(manifest.task).label_kind
    return PinnedModel(folder, manifest.version_name(version), manifest.digest, kind)


def scratch_folder(workspace: Workspace) -> Path:
    return workspace.runtime / "nightly"


@contextmanager
def start_run(workspace: Workspace, places: Places) -> Iterator[Run]:
    """Waits for any other run of this workspace or into this output, and ends what one left."""

    def on_wait() -> None:
        say("Waiting for another nightly run to finish")

    with (
        hold_lock(workspace.runtime / NIGHTLY_LOCK, on_wait),
        hold_lease(places.output, workspace.runtime, on_wait) as lease,
    ):
        fresh_folder(scratch_folder(workspace))
        if not places.output.is_remote:
            for partial in Path(places.output.location).rglob(f".{'[0-9a-f]' * 32}.part"):
                partial.unlink()
        finish_changes(lease, scratch_folder(workspace))
        settings = workspace.settings
        layout, job = Layout(settings.nightly.format), Job.of(workspace)
        yield Run(new_run_name(), places, lease, layout, job, settings.compute.workers)


def align(workspace: Workspace, run: Run, model: PinnedModel) -> tuple[Run, Survey]:
    """Makes the output ready for this model's scores, whose layout the returned run has."""
    finish_changes(run.lease, scratch := scratch_folder(workspace))
    survey, least = Survey.take(run.places), replace(run.layout, column_kind=model.label_kind)
    return replace(run, layout=align_output(survey, run.lease, least, scratch)), survey


def plan_run(
    workspace: Workspace, run: Run, model: PinnedModel, rescore: bool, record: RunManifest
) -> tuple[Run, list[Pending]]:
    record.model_version, record.model_digest = model.version, model.digest
    run.job.sign(record)
    if run.job.name != "score":
        columns = Columns(
            job=run.job.name, of_faq=_load_finder(model, run.job).own_columns(run.job)
        )
        run = replace(run, layout=replace(run.layout, columns=columns))
    run, survey = align(workspace, run, model)
    pending = find_pending(survey, record if rescore else None)
    record.unchanged, record.passed_over = len(survey.files) - len(pending), survey.passed_over
    say_passed_over(run.places.inbox_name, survey.passed_over)
    # A run that was killed told nobody of the files that had failed in it.
    told = max((r.run for r in earlier_runs(workspace, run.places) if not r.error), default="")
    failed = survey.read(each for each in survey.current() if each.failed).values()
    record.failures = {m.input: str(m.failure) for m in failed if m.run > told} | survey.unreadable
    return run, pending


def load_for(run: Run, model: PinnedModel, count_rows: Callable[[int], None]) -> ShardScorer:
    scorer, reference = _load(model)
    if run.job.name == "score":
        return PairScorer(run, scorer, count_rows, reference=reference)
    return QuestionScorer(run, scorer, count_rows, finder=_load_finder(model, run.job))


def score_on_worker(
    machine: Machine, run: Run, model: PinnedModel, exchange: Folder, files: list[Pending]
) -> Outcome:
    scorer = _load_on_worker(machine, run, model, exchange)
    # Only this tells a worker that another died on the shard, and resuming lists every manifest.
    begun = f"begun/{shard_name(files)}"
    resume = exchange.read(begun) is not None
    exchange.write(begun, b"")
    with without_user_text():
        return scorer.score(files, machine.folder, resume=resume)


def score_piece_on_worker(
    machine: Machine, run: Run, model: PinnedModel, exchange: Folder, name: str
) -> None:
    scorer = _load_on_worker(machine, run, model, exchange)
    assert isinstance(scorer, PairScorer)
    with without_user_text():
        score_piece(scorer, exchange, name)


def _load_on_worker(
    machine: Machine, run: Run, model: PinnedModel, exchange: Folder
) -> ShardScorer:
    cache = machine.folder / "bundles"
    if not (cache / model.digest).exists():
        fresh_folder(cache)  # a worker keeps only the model in use
    model = replace(model, folder=cached_bundle(exchange, model.digest, cache))
    return load_for(replace(run, threads=machine.threads), model, lambda rows: None)


def add_outcome(
    record: RunManifest, model: PinnedModel, files: list[Pending], outcome: Outcome
) -> None:
    new = {printable(file.entry.name) for file in files if file.is_new}
    for manifest in outcome.manifests:
        record.failures.pop(manifest.input, None)
        if manifest.failure:
            record.failures[manifest.input] = manifest.failure
        if manifest.input in new:
            record.last_arrival = manifest.finished
        record.files += not manifest.failure
        record.rows += manifest.rows
        record.errors += manifest.errors
        record.matched += manifest.matched
        record.cut += manifest.cut
    record.failures |= outcome.left
    record.profile = Profile.total(each.profile for each in (record, *outcome.manifests))
    record.drift = Reference.load(model.folder / REFERENCE_FILE).compare(record.profile)


@lru_cache(maxsize=1)
def _load(model: PinnedModel) -> tuple[Scorer, Reference]:
    scorer = Scorer(Bundle.load(model.folder), model.folder, model.version)
    return scorer, Reference.load(model.folder / REFERENCE_FILE)


@lru_cache(maxsize=1)
def _load_finder(model: PinnedModel, job: Job) -> Finder:
    return Finder.load(_load(model)[0], job)
