"""Logging a run's candidates, and putting its winner and its student through the gate."""

from pathlib import Path

import numpy as np
import pandas as pd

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
from pairflow.tasks.parts import read_task, read_tokenizer
from pairflow.tasks.training.package import measure_speed
from pairflow.text.pairs import TextPairs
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
            title, outcome = _challenge(workspace, registry, alias, version, result)
            say(outcome)
            if title:
                notify(workspace, title, outcome)
        for alias in set(ALIASES) - winners.keys():
            if kept := registry.holder(alias):
                say(f"{alias} stays version {kept.number}, from an earlier run: this one has none")


def _challenge(
    workspace: Workspace, registry: Registry, alias: str, new: Version, result: Result
) -> tuple[str | None, str]:
    """Returns what happened, in words: a title if it is news, and the whole of it."""
    name = f"{new.candidate}, version {new.number}"
    if alias in new.aliases:
        return None, f"{alias} is still {name}"
    present = registry.holder(alias)
    decision = _decide(workspace, registry, alias, new, result)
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
    workspace: Workspace, registry: Registry, alias: str, new: Version, result: Result
) -> Decision:
    if not (present := registry.holder(alias)):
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
    return compare_with(workspace, result, present_folder, check_speed=alias == "champion")


def compare_with(
    workspace: Workspace, new: Result, present: Path, *, check_speed: bool
) -> Decision:
    """Only the present model is run: the new one's scores are among the artifacts."""
    artifacts, settings = workspace.artifacts, workspace.settings
    task, scorer = read_task(artifacts), Scorer.load(present, workspace.folder)
    if (other := scorer.task.name) != task.name:
        reason = f"the present model is for another task, {other}, whose scores have another form"
        return Decision(promote=False, reason=reason)

    def predict(part: str) -> tuple[Predictions, Predictions]:
        # Of the validation pairs, split.most_scored may have left only some.
        source = artifacts.table(part) if part == "valid" else artifacts.split_part(part)
        table = pd.read_parquet(source)
        first, second = table["text_a"].tolist(), table["text_b"].tolist()
        pairs = TextPairs.prepare(first, second, read_tokenizer(artifacts))
        seen = seen_by([artifacts.bundle(new.name), present], pairs)
        unseen = np.flatnonzero(~seen & pairs.filled)
        scores = np.load(artifacts.scores(new.name, part))
        ours = Predictions(task, task.targets(table["label"]), pairs.a, scores, new.threshold)
        progress = Progress(f"gate, {scorer.bundle.manifest.name}", "pairs")
        theirs = scorer.predict_labelled(table.iloc[unseen], progress.watch)
        theirs = cross_fitted(theirs, pairs.take(unseen), present, scorer.bundle.calibration)
        return ours.take(unseen).deciding(), theirs.deciding()

    least_speed = settings.train.min_pairs_per_second if check_speed else 0
    return decide(
        *predict("valid"),
        settings.train,
        reviewed=predict("reviewed") if artifacts.split_part("reviewed").exists() else None,
        tolerance=settings.registry.tolerance,
        present_too_slow=bool(least_speed) and measure_speed(present, artifacts) < least_speed,
    )
