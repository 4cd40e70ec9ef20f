"""Comparing two bundles on the validation pairs that neither trained on."""

from pathlib import Path

import numpy as np

from pairflow.evaluation.gate import Decision, cross_fitted, decide, seen_by
from pairflow.pair_tasks.task import Predictions
from pairflow.progress import Progress
from pairflow.scoring.scorer import Scorer
from pairflow.tasks.parts import read_pairs, read_table
from pairflow.tasks.training.package import measure_speed
from pairflow.workspace import Workspace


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
