"""The slider's stops: only thresholds that some lines in params.yaml give."""

from typing import Any

import pandas as pd

from pairflow.evaluation.leaderboard import Result, best_first
from pairflow.metrics.calibration import steady_threshold
from pairflow.metrics.measures import confusion, measure_binary
from pairflow.pair_tasks.catalog import task_named
from pairflow.settings.candidates import TrainSettings

_LEVELS = [percent / 100 for percent in range(1, 101)]
_FIGURES = ("f1", "precision", "recall", "accuracy")


def threshold_stops(
    pairs: pd.DataFrame, entries: list[dict[str, Any]], train: TrainSettings
) -> list[dict[str, Any]]:
    """Lowest first. The winner's own threshold is the one with no `lines`."""
    best = entries[0]

    def stop(**constraint: float) -> dict[str, Any]:
        wanted = {"wanted_precision": None, "wanted_recall": None} | constraint
        goal = train.model_copy(update=wanted)
        lines = "\n".join(f"  {name}: {level or 'null'}" for name, level in wanted.items())
        return _outcome_for(pairs, best, goal) | {"lines": lines, "goal": goal}

    usual = stop()
    stops = {}
    for metric in ("precision", "recall"):
        for level in (level for level in _LEVELS if level > usual[metric]):
            if (each := stop(**{f"wanted_{metric}": level}))[metric] >= level:
                stops[each["threshold"]] = each
    stops[usual["threshold"]] = usual
    for each in stops.values():
        each["rival"] = _rival(pairs, entries, each, each.pop("goal"))
    stops[best["threshold"]] = _outcome(pairs, best["name"], best["threshold"])
    return [stops[threshold] for threshold in sorted(stops)]


def _rival(
    pairs: pd.DataFrame, entries: list[dict[str, Any]], stop: dict[str, Any], goal: TrainSettings
) -> dict[str, Any] | None:
    """Training ranks the candidates anew at their new thresholds, so another may come first."""
    if (metric := entries[0]["selected_by"]) not in _FIGURES:
        return None
    outcomes = {e["name"]: _outcome_for(pairs, e, goal) for e in entries[1:]}
    outcomes[stop["name"]] = stop
    results = [
        Result(**entry | {"valid": entry["valid"] | {metric: outcomes[entry["name"]][metric]}})
        for entry in entries
    ]
    first = outcomes[best_first(results, goal, task_named(entries[0]["task"]).watched)[0].name]
    return None if first is stop else first


def _outcome_for(pairs: pd.DataFrame, entry: dict[str, Any], goal: TrainSettings) -> dict[str, Any]:
    name, usual = entry["name"], entry.get("usual_threshold")
    if usual and not goal.constraint:  # cross-validation may have had a say in it
        return _outcome(pairs, name, usual)
    labels, scores = pairs["label"].to_numpy(float), pairs[f"score:{name}"].to_numpy()
    return _outcome(pairs, name, steady_threshold(labels, scores, goal))


def _outcome(pairs: pd.DataFrame, name: str, threshold: float) -> dict[str, Any]:
    labels, scores = pairs["label"].to_numpy(), pairs[f"score:{name}"].to_numpy()
    counts = zip(("tn", "fp", "fn", "tp"), confusion(labels, scores >= threshold), strict=True)
    figures = {metric: measure_binary(metric, labels, scores, threshold) for metric in _FIGURES}
    return {"name": name, "threshold": threshold} | dict(counts) | figures
