import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from pairflow.metrics.calibration import best_threshold, platt_scaling, sigmoid, steady_threshold
from pairflow.pair_tasks.binary import Match
from pairflow.pair_tasks.task import Predictions
from pairflow.settings.candidates import TrainSettings

ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(1, 9)), min_size=2, max_size=40)


def predictions(labels, scores, threshold):
    return Predictions(Match(), labels, np.arange(len(labels)), scores, threshold)


def measure(labels, scores, threshold):
    return predictions(labels, scores, threshold).measure_all()


def simulate(count=20_000, seed=0):
    generator = np.random.default_rng(seed)
    logits = generator.normal(-1, 2, count)
    return logits, (generator.random(count) < sigmoid(logits)).astype(np.int8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(ROWS)
def test_metrics_and_threshold_agree_with_brute_force_despite_ties(rows):
    labels, scores = np.array(rows).T[0], np.array(rows).T[1] / 10
    assume(0 < labels.sum() < len(labels))
    threshold = best_threshold(labels, scores, TrainSettings())
    measured = measure(labels, scores, threshold)
    assert threshold not in scores
    assert measured["f1"] == pytest.approx(
        max(reference.f1_score(labels, scores >= s) for s in set(scores))
    )
    assert measured["auc"] == pytest.approx(reference.roc_auc_score(labels, scores))
    assert measured["recall"] == reference.recall_score(labels, scores >= threshold)
    assert measured["accuracy"] == reference.accuracy_score(labels, scores >= threshold)


def test_one_label_alone_has_no_auc():
    assert "auc" not in measure(np.ones(3, dtype=int), np.array([0.1, 0.6, 0.9]), 0.5)


def test_calibration_undoes_overconfidence():
    logits, labels = simulate()
    never = np.zeros(len(labels), dtype=bool)
    calibration = Match().calibrate(3 * logits + 2, never, labels, TrainSettings())
    assert np.abs(Match().scores(3 * logits + 2, never, calibration) - sigmoid(logits)).max() < 0.02


@pytest.mark.parametrize("metric", ["f1", "accuracy"])
def test_steady_threshold_does_better_on_new_pairs_than_the_best_for_the_labels(metric):
    goal, (new_logits, new_labels) = TrainSettings(select_by=metric), simulate(seed=99)
    gains = []
    for seed in range(20):
        logits, labels = simulate(400, seed)
        scaled = platt_scaling(logits, labels)
        scores, new_scores = (sigmoid(scaled.rescale(each)) for each in (logits, new_logits))
        steady, best = (
            measure(new_labels, new_scores, choose(labels, scores, goal))[metric]
            for choose in (steady_threshold, best_threshold)
        )
        gains.append(steady - best)
    assert np.mean(gains) > 0.001


@pytest.mark.parametrize("metric", ["precision", "recall"])
def test_threshold_for_a_wanted_figure(metric):
    logits, labels = simulate()
    threshold = steady_threshold(
        labels, sigmoid(logits), TrainSettings(**{f"wanted_{metric}": 0.9})
    )
    assert 0.9 <= measure(labels, sigmoid(logits), threshold)[metric] < 0.905


@pytest.mark.parametrize("metric", ["f1", "auc"])
def test_paired_interval_tells_a_worse_model_from_an_equal_one(metric):
    logits, labels = simulate(3000)
    noise = np.random.default_rng(1).normal(size=3000)
    good, twin, bad = (
        predictions(labels, sigmoid(logits + scale * noise), 0.5) for scale in (0.3, -0.3, 2)
    )
    low, high = twin.interval(metric, good)
    assert low < 0 < high
    assert bad.interval(metric, good)[1] < 0
    low, high = good.interval(metric)
    assert low < good.measure(metric) < high < low + 0.08
