from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from pairflow.evaluation.trivial import trivial_metrics
from pairflow.pair_tasks.catalog import task_named
from pairflow.pair_tasks.task import Predictions


def predictions(name, labels, questions=None, scores=None):
    labels = pd.Series(labels)
    task = task_named(name).fit(labels)
    targets = task.targets(labels)
    questions = np.array(questions or range(len(labels)))
    return Predictions(task, targets, questions, targets if scores is None else scores, 0.5)


@pytest.mark.parametrize(
    ("task", "labels", "expected"),
    [
        (
            "match",
            [1, 0, 0, 0],
            {"f1": 0.4, "precision": 0.25, "recall": 1, "accuracy": 0.75, "auc": 0.5},
        ),
        ("match", [0, 0], {"f1": 0, "precision": 0, "recall": 0, "accuracy": 1}),
        ("classify", list("abbbc"), {"accuracy": 0.6, "macro_f1": 0.25, "auc": 0.5}),
        ("regress", [0.0, 1.0, 5.0], {"pearson": 0, "spearman": 0, "mse": 14 / 3}),
    ],
)
def test_each_metric_gets_its_best_constant_answer(task, labels, expected):
    assert trivial_metrics(predictions(task, labels)) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["map", "mrr"])
def test_ranking_gets_the_mean_over_every_order(metric):
    labels, questions = [1, 0, 1, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1, 2]
    figures = [
        predictions("rank", labels, questions, np.array([*order, 0])).measure(metric)
        for order in permutations(range(6))
    ]
    trivial = trivial_metrics(predictions("rank", labels, questions))
    assert trivial[metric] == pytest.approx(np.mean(figures))
