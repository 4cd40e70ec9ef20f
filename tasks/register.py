"""Logging a run's candidates, and registering its winner and its student."""

from pairflow.registry.manifest import Manifest
from pairflow.registry.registry import Registry
from pairflow.tasks.outputs import say
from pairflow.tasks.results import Result
from pairflow.workspace import Workspace

_FIGURES = {"threshold", "train_seconds", "pairs_per_second", "false_positives", "false_negatives"}


def register_winners(workspace: Workspace, ranked: list[Result]) -> None:
    registry = Registry(workspace)
    bundles = {result.name: result.folder(workspace.artifacts) / "bundle" for result in ranked}
    runs = {
        result.name: registry.log_run(
            Manifest.verify(bundles[result.name]), result.model_dump(include=_FIGURES), result.curve
        )
        for result in ranked
    }
    students = [result for result in ranked if result.architecture == "student"]
    for alias, result in zip(("champion", "fast"), [ranked[0], *students], strict=False):
        number = registry.register(bundles[result.name], runs[result.name])
        registry.set_alias(alias, number)
        say(f"{alias} is {result.name}, version {number}")
