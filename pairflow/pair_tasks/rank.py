"""Which of a question's answers are right, or which of an FAQ's entries."""

from typing import ClassVar

import numpy as np
import pandas as pd

from pairflow.pair_tasks.binary import Binary, Match
from pairflow.pair_tasks.task import Predictions

_FEWEST_QUESTIONS = 5
_OF_ORDER = ("map", "mrr", "top_1")


class Rank(Binary):
    name = "rank"
    meaning = "the probability that the second text answers the first"
    symmetric = False
    words = "wrong", "right"
    metrics: ClassVar[tuple[str, ...]] = "map", "mrr", *Match.metrics
    goals: ClassVar[tuple[str, ...]] = "map", "mrr"
    shown = "map", "mrr"
    watched = "map"
    held_out_by_question = True

    @classmethod
    def shortfall(cls, pairs: pd.DataFrame, fewest: int) -> str | None:
        if fewest and not (pairs.groupby("text_a")["label"].nunique() > 1).any():
            return (
                "has no question with both a right and a wrong answer. "
                "The first text is the question, and each of its answers is a row"
            )
        return super().shortfall(pairs, fewest)

    def measure(self, metric: str, predictions: Predictions, repeats: np.ndarray | None) -> float:
        if metric not in _OF_ORDER:
            return super().measure(metric, predictions, repeats)
        rows, values = _by_question(metric, predictions)
        weights = np.ones(len(rows)) if repeats is None else repeats[rows]
        return float(weights @ values / max(weights.sum(), 1))

    def can_compare_on(self, predictions: Predictions) -> bool:
        return len(_by_question("map", predictions)[0]) >= _FEWEST_QUESTIONS

    def defined_metrics(self, predictions: Predictions) -> tuple[str, ...]:
        can_rank = len(_by_question("map", predictions)[0]) > 0
        metrics = super().defined_metrics(predictions)
        return tuple(metric for metric in metrics if can_rank or metric not in _OF_ORDER)


class FaqMatch(Rank, Match):
    """A pair is a question and one wording of an entry."""

    name = "faq"
    meaning = "the probability that a wording is of the entry that answers the question"
    symmetric = True
    words = Match.words
    metrics = "top_1", *Match.metrics
    goals = shown = "top_1", "auc"
    watched = "auc"

    def deciding_rows(
        self, targets: np.ndarray, questions: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Each question's best wrong wording and its best right one.

        The wrong one is what it would get if its entry were missing. So a threshold between the
        two kinds declines the questions that have no entry.
        """
        order = np.lexsort((-scores, targets, questions))
        return order[np.unique((2 * questions + targets)[order], return_index=True)[1]]


def _by_question(metric: str, predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """One row of each question that has a right and a wrong answer, and that question's figure."""
    # Among equal scores the wrong answers come first, so that a file's order cannot help.
    order = np.lexsort((predictions.targets, -predictions.scores, predictions.questions))
    right = predictions.targets[order]
    _, starts, sizes = np.unique(predictions.questions[order], True, return_counts=True)
    places = np.arange(len(order)) - np.repeat(starts, sizes) + 1
    before = np.cumsum(right) - right
    found = before - np.repeat(before[starts], sizes) + right
    rights = np.add.reduceat(right, starts)
    if metric == "map":
        values = np.add.reduceat(right * found / places, starts) / np.maximum(rights, 1)
    elif metric == "top_1":
        values = right[starts]
    else:
        values = np.maximum.reduceat(right / places, starts)
    has_both = (rights > 0) & (rights < sizes)
    return order[starts][has_both], values[has_both]
