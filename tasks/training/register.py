"""Logging a run's candidates, and putting its winner and its student through the gate."""

from pairflow.bundles.manifest import CorruptBundleError, Manifest
from pairflow.evaluation.gate import Decision
from pairflow.models.catalog import ARCHITECTURES, Round
from pairflow.notify import notify
from pairflow.progress import say
from pairflow.registry.history import Event
from pairflow.registry.refs import ALIASES
from pairflow.registry.registry import Registry, Version, open_registry
from pairflow.tasks.training.gate import compare_bundles
from pairflow.tasks.training.results import Result
from pairflow.workspace import Workspace

_FIGURES = {"threshold", "train_seconds", "pairs_per_second", "false_positives", "false_negatives"}


def register_winners(workspace: Workspace, ranked: list[Result]) -> None:
    bundles = {result.name: result.folder(workspace.artifacts) / "bundle" for result in ranked}
    students = [
        result for result in ranked if ARCHITECTURES[result.architecture].round is Round.STUDENT
    ]
    with open_registry(workspace) as registry, registry.locked():
        runs = {
            result.name: registry.log_run(
                Manifest.verify(bundles[result.name]),
                result.model_dump(include=_FIGURES, exclude_none=True),
                result.curve,
            )
            for result in ranked
        }
        stored = {version.digest for version in registry.versions()}
        for bundle in bundles.values():
            if Manifest.verify(bundle).digest in stored:
                registry.register(bundle)  # mends its copy, should that be corrupt
        for alias, result in zip(ALIASES, [ranked[0], *students], strict=False):
            version = registry.register(bundles[result.name], runs[result.name])
            title, outcome = _challenge(workspace, registry, alias, version)
            say(outcome)
            if title:
                notify(workspace, title, outcome)
        fast = registry.holder("fast")
        if fast and not students:
            say(f"fast stays version {fast.number}, from an earlier run: this one has no student")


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
    figures = ", ".join(f"validation {metric} {value:.3f}" for metric, value in new.valid.items())
    if not present:
        return title, f"{alias} is {name}, with {figures}"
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
