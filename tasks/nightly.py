"""The steps of a nightly run."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import Manifest
from pairflow.bundles.transfer import cached_bundle
from pairflow.evaluation.drift import Profile, Reference
from pairflow.nightly.inbox import Pending, check_folders
from pairflow.nightly.shard import Outcome, Run, ShardScorer
from pairflow.nightly.tally import Tally
from pairflow.progress import say
from pairflow.registry.history import now
from pairflow.registry.refs import resolve_ref
from pairflow.scoring.manifests import RUNS, RunManifest, printable
from pairflow.scoring.scorer import Scorer
from pairflow.storage.folders import Folder
from pairflow.storage.lease import hold_lease, hold_lock
from pairflow.tasks.exchange import Machine
from pairflow.tasks.outputs import fresh_folder
from pairflow.workspace import Workspace


@dataclass(frozen=True)
class PinnedModel:
    """The one model of a run, whatever is promoted meanwhile."""

    folder: Path
    version: str
    digest: str


def pin_model(workspace: Workspace, ref: str) -> PinnedModel:
    folder, version = resolve_ref(ref, workspace.folder)
    manifest = Manifest.verify(folder)
    return PinnedModel(folder, manifest.version_name(version), manifest.digest)


def choose_folders(
    workspace: Workspace, inbox: str | None, output: str | None
) -> tuple[Folder, Folder]:
    settings = workspace.settings.nightly
    source = Folder.at(workspace.locate(inbox or settings.inbox))
    target = Folder.at(workspace.locate(output or settings.output))
    check_folders(source, target)
    return source, target


def scratch_folder(workspace: Workspace) -> Path:
    return workspace.runtime / "nightly"


@contextmanager
def start_run(workspace: Workspace, inbox: Folder, output: Folder) -> Iterator[Run]:
    """Waits for any other run of this workspace or into this output, and clears what one left."""

    def on_wait() -> None:
        say("Waiting for another nightly run to finish")

    with (
        hold_lock(workspace.runtime / "nightly.lock", on_wait),
        hold_lease(output, workspace.runtime, on_wait) as lease,
    ):
        fresh_folder(scratch_folder(workspace))
        if not output.is_remote:
            for partial in Path(output.location).rglob(f".{'[0-9a-f]' * 32}.part"):
                partial.unlink()
        settings = workspace.settings
        yield Run(
            f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{uuid.uuid4().hex[:6]}",
            inbox,
            printable(inbox.location.removeprefix(f"{workspace.folder}/")),
            lease,
            settings.nightly.format,
            settings.read,
            settings.compute.workers,
        )


def load_for(run: Run, model: PinnedModel, tally: Tally) -> ShardScorer:
    return ShardScorer(run, *_load(model), tally.add_pairs)


def score_on_worker(
    machine: Machine, run: Run, model: PinnedModel, bundle: Folder, files: list[Pending]
) -> Outcome:
    cache = machine.folder / "bundles"
    if not (cache / model.digest).exists():
        fresh_folder(cache)  # a worker keeps only the model in use
    model = replace(model, folder=cached_bundle(bundle, model.digest, cache))
    scorer = ShardScorer(replace(run, threads=machine.threads), *_load(model))
    # A worker cannot tell whether another died on this shard.
    return scorer.score(files, machine.folder, resume=True)


def finish_run(
    run: Run, model: PinnedModel, outcomes: list[Outcome], unchanged: int
) -> RunManifest:
    manifests = [manifest for outcome in outcomes for manifest in outcome.manifests]
    failures = {manifest.input: manifest.failure for manifest in manifests if manifest.failure}
    profile = Profile.total(manifest.profile for manifest in manifests)
    summary = RunManifest(
        run=run.name,
        finished=now(),
        inbox=run.inbox_name,
        output=printable(run.output.location),
        model_version=model.version,
        model_digest=model.digest,
        files=len(manifests) - len(failures),
        unchanged=unchanged,
        failures=failures | {name: why for each in outcomes for name, why in each.left.items()},
        rows=sum(manifest.rows for manifest in manifests),
        errors=sum(manifest.errors for manifest in manifests),
        profile=profile,
        drift=Reference.load(model.folder).compare(profile),
    )
    if manifests:
        summary.write(run.output, f"{RUNS}/{run.name}.json")
    return summary


@lru_cache(maxsize=1)
def _load(model: PinnedModel) -> tuple[Scorer, Reference]:
    return Scorer(Bundle.load(model.folder), model.version), Reference.load(model.folder)
