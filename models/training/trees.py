"""Growing boosted trees and random forests with LightGBM."""

from typing import Any

import numpy as np

from pairflow.models.model import Job
from pairflow.models.options import BoostingOptions, ForestOptions
from pairflow.models.stored.trees import Trees, columns, with_lightgbm
from pairflow.models.training.class_weights import ClassWeights

_TREES_PER_EPOCH = 50


def train_boosted_trees(job: Job[BoostingOptions]) -> Trees:
    rules = {
        "learning_rate": job.candidate.learning_rate,
        "lambda_l2": 5,
        "early_stopping_round": job.candidate.patience * _TREES_PER_EPOCH,
    }
    return Trees(_train(job, rules)[0], 1.0)


def train_random_forest(job: Job[ForestOptions]) -> Trees:
    definition, trees = _train(
        job, {"boosting": "rf", "bagging_fraction": 0.632, "bagging_freq": 1}
    )
    return Trees(definition, 1 / max(trees, 1))


def _train(job: Job[ForestOptions], rules: dict[str, Any]) -> tuple[str, int]:
    definition, trees, qualities = with_lightgbm(_grow, job, rules)
    for epoch, quality in enumerate(qualities[_TREES_PER_EPOCH - 1 :: _TREES_PER_EPOCH], 1):
        job.record({"epoch": epoch, "valid_quality": float(quality)})
    return definition, trees


def _grow(
    lightgbm: Any, job: Job[ForestOptions], rules: dict[str, Any]
) -> tuple[str, int, list[float]]:
    """The model, its number of trees, and the validation quality after each one that was tried."""
    options, qualities = job.candidate, list[float]()

    def judge(scores: np.ndarray, _: object) -> tuple[str, float, bool]:
        qualities.append(job.quality(scores))
        job.progress(len(qualities), options.trees)
        return "quality", qualities[-1], True

    objective, labels = job.task.boosting(job.train.targets)
    train = lightgbm.Dataset(columns(job.train.inputs), labels)
    valid = train.create_valid(columns(job.valid.inputs), job.task.boosting(job.valid.targets)[1])
    parameters = {
        "metric": "None",
        "num_leaves": options.leaves,
        "min_data_in_leaf": 5,
        "max_bin": 63,
        "feature_fraction": 0.2,
        "scale_pos_weight": ClassWeights(options, job.train.targets).positive,
        "seed": job.seed,
        "deterministic": True,
        "force_row_wise": True,
        "num_threads": job.threads,
        "verbose": -1,
    }
    booster = lightgbm.train(
        objective | parameters | rules, train, options.trees, valid_sets=[valid], feval=judge
    )
    return booster.model_to_string(), booster.current_iteration(), qualities
