"""Whether a new model may replace the present one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from pairflow.metrics.calibration import Calibration, best_threshold
from pairflow.pair_tasks.task import Predictions
from pairflow.settings.candidates import TrainSettings
from pairflow.text.pairs import TextPairs

_TRAINED_FILE = "trained-pairs.npy"
_CROSS_FITTED_FILE = "cross-fitted.npy"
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


def save_trained_pairs(pairs: TextPairs, bundle: Path) -> None:
    np.save(bundle / _TRAINED_FILE, np.unique(pairs.hashes()))


def seen_by(bundles: list[Path], pairs: TextPairs) -> np.ndarray:
    """Which pairs any of these bundles trained on."""
    hashes, seen = pairs.hashes(), np.zeros(len(pairs), dtype=bool)
    for path in (bundle / _TRAINED_FILE for bundle in bundles):
        if path.exists():
            seen |= np.isin(hashes, np.load(path))
    return seen


def save_cross_fitted(hashes: np.ndarray, logits: np.ndarray, bundle: Path) -> None:
    """For the pairs that a blend was fitted on, the logits of blends that were not."""
    distinct, rows = np.unique(hashes, return_index=True)
    table = np.empty(len(rows), [("pair", "<u8"), ("logits", "<f8", logits.shape[1:])])
    table["pair"], table["logits"] = distinct, logits[rows]
    np.save(bundle / _CROSS_FITTED_FILE, table)


def cross_fitted(
    predictions: Predictions, pairs: TextPairs, bundle: Path, calibration: Calibration
) -> Predictions:
    """With no score that an ensemble's blend has learned from the pair's own label."""
    if not (path := bundle / _CROSS_FITTED_FILE).exists():
        return predictions
    task, scores = predictions.task, predictions.scores.copy()
    hashes, stored = pairs.hashes(symmetric=task.symmetric), np.load(path)
    known = np.isin(hashes, stored["pair"])
    logits = stored["logits"][np.searchsorted(stored["pair"], hashes[known])]
    scores[known] = task.scores(logits, pairs.identical[known], calibration)
    return replace(predictions, scores=scores)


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
