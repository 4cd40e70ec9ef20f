"""Comparing two bundles on the validation pairs that neither trained on."""

from pathlib import Path

from pairflow.evaluation.gate import Decision, decide, unseen_by
from pairflow.progress import Progress
from pairflow.scoring.scorer import load_scorer
from pairflow.tasks.parts import read_pairs, read_table
from pairflow.tasks.training.package import measure_speed
from pairflow.workspace import Workspace


def compare_bundles(
    workspace: Workspace, new: Path, present: Path, *, check_speed: bool
) -> Decision:
    artifacts, settings = workspace.artifacts, workspace.settings
    unseen = unseen_by([new, present], read_pairs(artifacts, "valid"))
    table = read_table(artifacts, "valid")[unseen]

    scorers = [load_scorer(bundle, workspace.folder) for bundle in (new, present)]
    if scorers[0].task.name != scorers[1].task.name:
        reason = (
            f"the present model is for {scorers[1].task.name}. Its scores have another form: "
            "replace them with `pairflow nightly --rescore`"
        )
        return Decision(promote=True, reason=reason)
    new_predictions, present_predictions = (
        scorer.predict(table, Progress(f"gate, {scorer.bundle.manifest.name}", "pairs").watch)
        for scorer in scorers
    )
    least_speed = settings.train.min_pairs_per_second if check_speed else 0
    return decide(
        new_predictions,
        present_predictions,
        settings.train,
        tolerance=settings.registry.tolerance,
        present_too_slow=bool(least_speed) and measure_speed(present, artifacts) < least_speed,
    )
