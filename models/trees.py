"""Boosted trees and a random forest on all the features, both by LightGBM."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import lightgbm
import numpy as np
from scipy.sparse import csr_array, csr_matrix, hstack

from pairflow.features.inputs import Inputs
from pairflow.models.class_weights import ClassWeights
from pairflow.models.model import Job

_TREES_PER_EPOCH = 50


@dataclass(frozen=True)
class Trees:
    booster: lightgbm.Booster
    kind = "trees"
    uses_features = True

    def logits(self, inputs: Inputs) -> np.ndarray:
        chances = np.asarray(self.booster.predict(_columns(inputs), num_threads=1))
        chances = chances.clip(1e-9, 1 - 1e-9)
        return np.log(chances / (1 - chances))

    def save(self, folder: Path) -> None:
        (folder / "trees.txt").write_bytes(self.booster.model_to_string().encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(lightgbm.Booster(model_str=(folder / "trees.txt").read_bytes().decode()))


def train_boosted_trees(job: Job) -> Trees:
    stop = lightgbm.early_stopping(job.candidate.patience * _TREES_PER_EPOCH, verbose=False)
    rules = {"learning_rate": job.candidate.learning_rate, "feature_fraction": 0.2, "lambda_l2": 5}
    return _train(job, rules, [stop])


def train_random_forest(job: Job) -> Trees:
    rules = {
        "boosting": "rf",
        "bagging_fraction": 0.632,
        "bagging_freq": 1,
        "feature_fraction": 0.2,
    }
    return _train(job, rules, [])


def _train(job: Job, rules: dict[str, Any], callbacks: list[Any]) -> Trees:
    options = job.candidate

    def report(state: Any) -> None:
        job.progress(state.iteration + 1, options.trees)
        epochs, rest = divmod(state.iteration + 1, _TREES_PER_EPOCH)
        if not rest:
            job.record({"epoch": epochs, "valid_auc": float(state.evaluation_result_list[0][2])})

    train = lightgbm.Dataset(_columns(job.train.inputs), job.train.targets)
    booster = lightgbm.train(
        {
            "objective": "binary",
            "metric": "auc",
            "num_leaves": options.leaves,
            "min_data_in_leaf": 5,
            "max_bin": 63,
            "scale_pos_weight": ClassWeights(options, job.train.targets).positive,
            "seed": job.seed,
            "deterministic": True,
            "force_row_wise": True,
            "num_threads": job.threads,
            "verbose": -1,
            **rules,
        },
        train,
        options.trees,
        valid_sets=[train.create_valid(_columns(job.valid.inputs), job.valid.targets)],
        callbacks=[report, *callbacks],
    )
    return Trees(booster)


def _columns(inputs: Inputs) -> csr_matrix:
    return csr_matrix(hstack([csr_array(inputs.dense), inputs.sparse], format="csr"))
