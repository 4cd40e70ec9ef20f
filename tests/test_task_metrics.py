import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from pairflow.pair_tasks.classify import Classify
from pairflow.pair_tasks.rank import Rank
from pairflow.pair_tasks.regress import Regress
from pairflow.pair_tasks.task import Predictions
from pairflow.settings.candidates import TrainSettings

quickly = settings(derandomize=True, deadline=None, max_examples=60)


def rows_of(*highest):
    columns = (st.integers(0, high) for high in highest)
    return st.lists(st.tuples(*columns), min_size=3, max_size=30).map(lambda r: np.array(r).T)


@quickly
@given(rows_of(3, 1, 4))
def test_map_and_mrr_agree_with_a_loop_that_puts_wrong_answers_first_among_ties(rows):
    questions, labels, scores = rows
    precisions, reciprocals = [], []
    for question in set(questions):
        answers = sorted(
            zip(-scores[questions == question], labels[questions == question], strict=True)
        )
        places = [place for place, (_, right) in enumerate(answers, 1) if right]
        if 0 < len(places) < len(answers):
            precisions.append(np.mean([found / place for found, place in enumerate(places, 1)]))
            reciprocals.append(1 / places[0])
    measured = Predictions(Rank(), labels * 1.0, questions, scores / 4, 0.5).measure_all()
    expected = {"map": np.mean(precisions), "mrr": np.mean(reciprocals)} if precisions else {}
    assert {k: measured[k] for k in measured.keys() & {"map", "mrr"}} == pytest.approx(expected)


@quickly
@given(rows_of(5, 5, 2))
def test_correlations_agree_with_scipy_when_pairs_are_repeated(rows):
    grades, scores, repeats = rows
    a, b = grades.repeat(repeats), scores.repeat(repeats)
    assume(len(set(a)) > 1 and len(set(b)) > 1)
    predictions = Predictions(Regress(0, 5, 2, 1), grades * 1.0, grades, scores * 1.0)
    assert predictions.measure("pearson", repeats) == pytest.approx(
        stats.pearsonr(a, b)[0], abs=1e-9
    )
    assert predictions.measure("spearman", repeats) == pytest.approx(
        stats.spearmanr(a, b)[0], abs=1e-9
    )
    assert predictions.measure("mse", repeats) == pytest.approx(reference.mean_squared_error(a, b))


@quickly
@given(rows_of(3, 3))
def test_accuracy_and_macro_f1_agree_with_scikit_learn(rows):
    labels, chosen = rows
    predictions = Predictions(Classify(list("abcd")), np.eye(4)[labels], labels, np.eye(4)[chosen])
    measured = predictions.measure_all()
    assert measured["accuracy"] == pytest.approx(reference.accuracy_score(labels, chosen))
    assert measured["macro_f1"] == pytest.approx(
        reference.f1_score(labels, chosen, average="macro")
    )


def test_spellings_of_one_class_are_merged_and_a_new_class_is_always_wrong():
    task = Classify.fit(pd.Series(["A-", "A.", "a", "a", "1.0", "1", "１", "1"]))
    assert task.classes == ["1", "a", "A-"]
    targets = task.targets(pd.Series(["A", "B"]))
    predictions = Predictions(task, targets, np.arange(2), np.eye(3)[[1, 1]])
    assert predictions.measure("accuracy") == 0.5
    assert predictions.measure("macro_f1") == pytest.approx(1 / 3)


@quickly
@given(rows_of(1, 9))
def test_calibration_keeps_a_models_order_however_wrong_it_is(rows):
    targets, logits = rows.astype(float)
    assume(np.ptp(targets))
    for task in (Rank(), Regress.fit(pd.Series(targets))):
        line = task.calibrate(logits, np.zeros(len(logits), bool), targets, TrainSettings())
        assert 0 < line.slope < 100
