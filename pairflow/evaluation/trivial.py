"""What an answer that never reads the texts would score. A model is worth its lead over that."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pairflow.pair_tasks.task import Predictions


def trivial_metrics(predictions: Predictions) -> dict[str, float]:
    """For each metric, the figure of the best constant answer to the same pairs.

    That is always yes or always no, the commonest class, or the mean grade. A constant puts
    answers in no order, so MAP and MRR are those expected of a random one.
    """
    task, targets = predictions.task, predictions.targets
    answers = [targets.mean(axis=0)]  # as the scores of classes, these choose the commonest
    if task.is_binary:
        answers = [0.0, 1.0]
    constants = [
        replace(predictions, scores=np.full(targets.shape, answer), threshold=0.5)
        for answer in answers
    ]
    best = {
        metric: max(constant.measure(metric) for constant in constants)
        for metric in task.defined_metrics(predictions)
        if metric != "calibration_error"
    }
    return best | _random_order(predictions) if "map" in best else best


def _random_order(predictions: Predictions) -> dict[str, float]:
    """Over the questions that have a right and a wrong answer, as the metrics themselves are."""
    counts = pd.Series(predictions.targets).groupby(predictions.questions).agg(["size", "sum"])
    shares = counts.query("0 < sum < size").value_counts(normalize=True)
    expected = {"map": 0.0, "mrr": 0.0}
    for (answers, right), share in shares.items():
        places = np.arange(1, answers + 1)
        right_so_far = 1 + (places - 1) * (right - 1) / (answers - 1)  # given a right one there
        none_so_far = np.cumprod(1 - right / (answers - places + 1))
        expected["map"] += float(share * np.mean(right_so_far / places))
        expected["mrr"] += float(share * np.sum(-np.diff(none_so_far, prepend=1) / places))
    return expected
