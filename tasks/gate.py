"""Comparing two bundles on the validation pairs that neither trained on."""

from pathlib import Path

from pairflow.evaluation.bootstrap import Predictions
from pairflow.evaluation.gate import Decision, decide, unseen_by
from pairflow.scoring.scorer import load_scorer
from pairflow.tasks.package import measure_speed
from pairflow.tasks.parts import read_pairs, read_table
from pairflow.workspace import Workspace


def compare_bundles(
    workspace: Workspace, new: Path, present: Path, *, check_speed: bool
) -> Decision:
    artifacts, settings = workspace.artifacts, workspace.settings
    unseen = unseen_by([new, present], read_pairs(artifacts, "valid"))
    table = read_table(artifacts, "valid")[unseen]

    def predict(bundle: Path) -> Predictions:
        scorer = load_scorer(bundle, workspace.folder)
        scores = scorer.score(table[["text_a", "text_b"]])["score"]
        return scores.to_numpy(float, na_value=0), scorer.threshold

    least_speed = settings.train.min_pairs_per_second if check_speed else 0
    return decide(
        table["label"].to_numpy(),
        predict(new),
        predict(present),
        settings.train,
        tolerance=settings.registry.tolerance,
        present_too_slow=bool(least_speed) and measure_speed(present, artifacts) < least_speed,
    )
