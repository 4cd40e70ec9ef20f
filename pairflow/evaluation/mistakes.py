"""The pairs on which a model and the labels disagree."""

import pandas as pd

from pairflow.pair_tasks.task import Predictions


def judge_pairs(pairs: pd.DataFrame, predictions: Predictions) -> pd.DataFrame:
    """Adds the model's label and score, the kind of mistake ("" for none) and the gap."""
    task = predictions.task
    predicted, scores = task.columns(predictions.scores, predictions.threshold)
    return pairs.assign(
        predicted=predicted,
        score=scores,
        mistake=task.mistakes(predictions),
        gap=task.gaps(predictions.targets, predictions.scores).round(6),
    )


def wrong_pairs(judged: pd.DataFrame) -> pd.DataFrame:
    """The furthest from their labels first."""
    wrong = judged[judged["mistake"] != ""]
    return wrong.sort_values("gap", ascending=False, kind="stable").drop(columns="gap")
