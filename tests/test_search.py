import time
from dataclasses import replace

import pytest
from test_architectures import job_for, prepare

from pairflow.errors import InputError
from pairflow.models.candidates import complete
from pairflow.models.training.fit import fit_model


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("search"))


def searching(workspace, said, **options):
    candidate = complete("dual_cnn", {"width": 8} | options, workspace.settings)
    return replace(job_for(workspace, "dual_cnn"), candidate=candidate, say=said.append)


def test_it_keeps_the_best_trial_and_is_repeatable(workspace):
    said, space = [], {"learning_rate": {"low": 0.003, "high": 0.03}, "pooling": ["max", "k_max"]}
    search = {"minutes": 5, "trials": 3, "space": space}
    job = searching(workspace, said, epochs=2, learning_rate=1e-6, search=search)
    first, second = fit_model(job), fit_model(job)
    assert len(said) == 6 and said[0].endswith("as given")
    assert first.candidate == second.candidate and first.candidate.learning_rate >= 0.003
    best = max(float(line.split()[4].rstrip(":")) for line in said)
    assert job.quality(first.model.logits(job.valid.inputs)) == pytest.approx(best, abs=1e-3)


def test_a_trial_is_stopped_when_the_time_is_up(workspace):
    search = {"minutes": 0.03, "space": {"epochs": [100_000], "patience": [100_000]}}
    started, said = time.monotonic(), []
    assert fit_model(searching(workspace, said, epochs=1, search=search)).candidate.epochs == 1
    assert len(said) == 1
    assert time.monotonic() - started < 120  # all its epochs would take hours


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"leaves": [4]}, "no option leaves to search"),
        ({"dropout": {"low": 0, "high": 2}}, "dropout: Input should be less than 1"),
        ({"vectors": ["fasttext"]}, "for words only"),
    ],
)
def test_a_bad_space_is_refused_before_training(workspace, space, message):
    with pytest.raises(InputError, match=message):
        searching(workspace, [], search={"minutes": 1, "space": space})
