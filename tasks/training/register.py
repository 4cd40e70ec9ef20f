"""Logging a run's candidates, and putting its winner and its student through the gate."""

from pathlib import Path

import numpy as np

from pairflow.bundles.manifest import CorruptBundleError, Manifest
from pairflow.bundles.seen_pairs import cross_fitted, seen_by
from pairflow.evaluation.gate import Decision, decide
from pairflow.evaluation.leaderboard import Result
from pairflow.models.catalog import ARCHITECTURES
from pairflow.notify import notify
from pairflow.pair_tasks.task import Predictions
from pairflow.progress import Progress, say
from pairflow.registry.history import Event
from pairflow.registry.registry import Registry, open_registry
from pairflow.registry.versions import ALIASES, Version
from pairflow.scoring.scorer import Scorer
from pairflow.tasks.parts import read_pairs, read_table
from pairflow.tasks.training.package import measure_speed
from pairflow.workspace import Workspace

_FIGURES = {"threshold", "train_seconds", "pairs_per_second", "false_positives", "false_negatives"}


def register_winners(workspace: Workspace, ranked: list[Result]) -> None:
    bundles = {result.name: workspace.artifacts.bundle(result.name) for result in ranked}
    winners = {"champion": ranked[0]}
    for result in ranked:
        if alias := ARCHITECTURES[result.architecture].options.alias:
            winners.setdefault(alias, result)
    with open_registry(workspace) as registry, registry.locked():
        manifests = {name: Manifest.verify(bundle) for name, bundle in bundles.items()}
        runs = {
            result.name: registry.log_run(
                manifests[result.name],
                result.model_dump(include=_FIGURES, exclude_none=True),
                result.curve,
            )
            for result in ranked
        }
        stored = {version.digest for version in registry.versions()}
        for name, bundle in bundles.items():
            if manifests[name].digest in stored:
                registry.register(bundle)  # mends its copy, should that be corrupt
        for alias, result in winners.items():
            version = registry.register(bundles[result.name], runs[result.name])
            title, outcome = _challenge(workspace, registry, alias, version)
            say(outcome)
            if title:
                notify(workspace, title, outcome)
        for alias in set(ALIASES) - winners.keys():
            if kept := registry.holder(alias):
                say(f"{alias} stays version {kept.number}, from an earlier run: this one has none")


def _challenge(
    workspace: Workspace, registry: Registry, alias: str, new: Version
) -> tuple[str | None, str]:
    """Returns what happened, in words: a title if it is news, and the whole of it."""
    name = f"{new.candidate}, version {new.number}"
    if alias in new.aliases:
        return None, f"{alias} is still {name}"
    present = registry.holder(alias)
    decision = _decide(workspace, registry, alias, new, present)
    event = Event(
        action="promoted" if decision.promote else "refused",
        alias=alias,
        version=new.number,
        previous=present.number if present else None,
        reason=str(decision),
        gate=decision,
    )
    last = [each for each in registry.history() if each.alias == alias][-1:]
    title = None
    if [each.model_copy(update={"time": event.time}) for each in last] != [event]:
        registry.record(event)
        title = f"version {new.number} was {event.action} as {alias}"
    if not present:
        return title, f"{alias} is {name}, with validation {new.figures}"
    if decision.promote:
        return title, f"{alias} is {name}, in place of version {present.number}: {decision}"
    option = "" if alias == "champion" else f" --alias {alias}"
    return title, (
        f"{alias} stays version {present.number}. {name} was not promoted: {decision}. "
        f"To use it anyway: pairflow models promote {new.number}{option}"
    )


def _decide(
    workspace: Workspace, registry: Registry, alias: str, new: Version, present: Version | None
) -> Decision:
    if not present:
        return Decision(promote=True, reason="it is the first")
    if any(
        (event.action, event.alias, event.previous) == ("rolled back", alias, new.number)
        for event in registry.history()
    ):
        return Decision(promote=False, reason="it was rolled back before")
    try:
        present_folder = registry.bundle_folder(present)
        Manifest.verify(present_folder)
    except CorruptBundleError:
        return Decision(promote=True, reason="the present model's bundle is corrupt")
    return compare_bundles(
        workspace, registry.bundle_folder(new), present_folder, check_speed=alias == "champion"
    )


def compare_bundles(
    workspace: Workspace, new: Path, present: Path, *, check_speed: bool
) -> Decision:
    artifacts, settings = workspace.artifacts, workspace.settings
    scorers = {bundle: Scorer.load(bundle, workspace.folder) for bundle in (new, present)}
    if (task := scorers[present].task.name) != scorers[new].task.name:
        reason = f"the present model is for another task, {task}, whose scores have another form"
        return Decision(promote=False, reason=reason)
    valid = read_pairs(artifacts, "valid")
    unseen = np.flatnonzero(~seen_by([new, present], valid) & valid.filled)
    table = read_table(artifacts, "valid").iloc[unseen]

    def predict(folder: Path) -> Predictions:
        scorer, bundle = scorers[folder], scorers[folder].bundle
        plain = scorer.predict_labelled(
            table, Progress(f"gate, {bundle.manifest.name}", "pairs").watch
        )
        return cross_fitted(plain, valid.take(unseen), folder, bundle.calibration)

    least_speed = settings.train.min_pairs_per_second if check_speed else 0
    return decide(
        predict(new),
        predict(present),
        settings.train,
        tolerance=settings.registry.tolerance,
        present_too_slow=bool(least_speed) and measure_speed(present, artifacts) < least_speed,
    )
