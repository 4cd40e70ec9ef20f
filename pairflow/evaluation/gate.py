"""Whether a new model may replace the present one."""

from dataclasses import replace

from pydantic import BaseModel

from pairflow.metrics.calibration import best_threshold
from pairflow.pair_tasks.task import Predictions
from pairflow.settings.candidates import TrainSettings

_FEWEST_PAIRS = 20


class Comparison(BaseModel):
    metric: str
    pairs: int
    new: float
    present: float
    interval: tuple[float, float]
    """The 95% paired bootstrap interval of the new model's lead."""

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.metric} {self.new:.3f} against {self.present:.3f} on {self.pairs:,} pairs, "
            f"95% interval of the lead {low:+.3f} to {high:+.3f}"
        )


class Decision(BaseModel):
    promote: bool
    reason: str
    comparison: Comparison | None = None

    def __str__(self) -> str:
        return f"{self.reason} ({self.comparison})" if self.comparison else self.reason


def decide(
    new: Predictions,
    present: Predictions,
    goal: TrainSettings,
    *,
    tolerance: float = 0,
    present_too_slow: bool = False,
) -> Decision:
    """From both models' predictions for the validation pairs that neither trained on."""
    pairs, task = len(new.targets), new.task
    comparable = pairs >= _FEWEST_PAIRS and task.can_compare_on(new)
    comparison = _compare(new, present, goal) if comparable else None

    def decision(promote: bool, reason: str) -> Decision:
        return Decision(promote=promote, reason=reason, comparison=comparison)

    if present_too_slow:
        return decision(True, "the present model is slower than train.min_pairs_per_second")
    if not comparison:
        return decision(
            False,
            f"only {pairs:,} validation pairs are new to both models, and a comparison "
            f"needs {_FEWEST_PAIRS}, with more than one label (to rank, in five questions)",
        )
    if constraint := goal.constraint:
        metric, wanted, _ = constraint
        clearly_missed = present.interval(metric)[1] < wanted
        if clearly_missed and new.interval(metric)[1] >= wanted:
            return decision(True, f"the present model misses train.wanted_{metric}")
    if comparison.new >= comparison.present - tolerance:
        within = comparison.new < comparison.present
        return decision(True, "it is within registry.tolerance" if within else "it is no worse")
    return decision(False, "it is worse")


def _compare(new: Predictions, present: Predictions, goal: TrainSettings) -> Comparison:
    metric = new.task.goal(goal)
    if constraint := goal.constraint:
        # Recall can be compared only at equal precision, and the reverse.
        new, present = (
            replace(each, threshold=best_threshold(each.targets, each.scores, goal))
            for each in (new, present)
        )
        required, wanted, free = constraint
        both_reach = all(each.measure(required) >= wanted for each in (new, present))
        metric = free if both_reach else required
    return Comparison(
        metric=metric,
        pairs=len(new.targets),
        new=round(new.measure(metric), 6),
        present=round(present.measure(metric), 6),
        interval=new.interval(metric, present),
    )
