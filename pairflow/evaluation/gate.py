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
    reviewed: Comparison | None = None
    """On the held-out reviewed pairs, where `comparison` is on the validation pairs."""

    def __str__(self) -> str:
        if self.comparison and self.reviewed:
            return f"{self.reason} (validation: {self.comparison}; reviewed: {self.reviewed})"
        return f"{self.reason} ({self.comparison})" if self.comparison else self.reason


def decide(
    new: Predictions,
    present: Predictions,
    goal: TrainSettings,
    *,
    reviewed: tuple[Predictions, Predictions] | None = None,
    tolerance: float = 0,
    present_too_slow: bool = False,
) -> Decision:
    """From both models' predictions for the validation pairs that neither trained on.

    `reviewed` has the same for the held-out reviewed pairs, the new model's first.
    """
    pairs, task = len(new.targets), new.task
    comparison = _compare_for_goal(new, present, goal) if _is_enough(new) else None
    on_reviewed = None
    if reviewed and _is_enough(reviewed[0]):
        # They are too few to give both models a threshold for a wanted precision or recall.
        on_reviewed = _compare(*reviewed, task.watched if goal.constraint else task.goal(goal))

    def decision(promote: bool, reason: str) -> Decision:
        return Decision(promote=promote, reason=reason, comparison=comparison, reviewed=on_reviewed)

    if present_too_slow:
        return decision(True, "the present model is slower than train.min_pairs_per_second")
    if not comparison:
        return decision(
            False,
            f"only {pairs:,} validation pairs are new to both models, and a comparison "
            f"needs {_FEWEST_PAIRS}, with more than one label (to rank, in five questions)",
        )
    if on_reviewed and on_reviewed.interval[1] < -tolerance:
        return decision(False, "it is clearly worse on the reviewed pairs")
    if constraint := goal.constraint:
        metric, wanted, _ = constraint
        clearly_missed = present.interval(metric)[1] < wanted
        if clearly_missed and new.interval(metric)[1] >= wanted:
            return decision(True, f"the present model misses train.wanted_{metric}")
    if comparison.new >= comparison.present - tolerance:
        within = comparison.new < comparison.present
        return decision(True, "it is within registry.tolerance" if within else "it is no worse")
    if on_reviewed and on_reviewed.interval[0] > 0 and comparison.interval[1] >= -tolerance:
        reason = "it is clearly better on the reviewed pairs, and otherwise within noise"
        return decision(True, reason)
    return decision(False, "it is worse")


def _is_enough(predictions: Predictions) -> bool:
    enough = len(predictions.targets) >= _FEWEST_PAIRS
    return enough and predictions.task.can_compare_on(predictions)


def _compare_for_goal(new: Predictions, present: Predictions, goal: TrainSettings) -> Comparison:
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
    return _compare(new, present, metric)


def _compare(new: Predictions, present: Predictions, metric: str) -> Comparison:
    return Comparison(
        metric=metric,
        pairs=len(new.targets),
        new=round(new.measure(metric), 6),
        present=round(present.measure(metric), 6),
        interval=new.interval(metric, present),
    )
