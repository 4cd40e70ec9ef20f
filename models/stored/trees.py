"""Boosted trees and a random forest on all the features, both by LightGBM."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import lightgbm
import numpy as np
from scipy.sparse import csr_array, csr_matrix, hstack

from pairflow.features.inputs import Inputs
from pairflow.models.model import Job
from pairflow.models.training.class_weights import ClassWeights

_TREES_PER_EPOCH = 50


@dataclass(frozen=True)
class Trees:
    booster: lightgbm.Booster
    scale: float
    """1 for boosting. A forest's raw output is the sum of its trees, and not yet their mean."""
    kind = "trees"
    uses_features = True
    is_heavy = False

    def logits(self, inputs: Inputs) -> np.ndarray:
        raw = self.booster.predict(_columns(inputs), raw_score=True, num_threads=1)
        return np.asarray(raw) * self.scale

    def save(self, folder: Path) -> None:
        (folder / "trees.txt").write_bytes(self.booster.model_to_string().encode())
        (folder / "scale.json").write_text(json.dumps(self.scale))

    @classmethod
    def load(cls, folder: Path) -> Self:
        booster = lightgbm.Booster(model_str=(folder / "trees.txt").read_bytes().decode())
        return cls(booster, json.loads((folder / "scale.json").read_bytes()))


def train_boosted_trees(job: Job) -> Trees:
    stop = lightgbm.early_stopping(job.candidate.patience * _TREES_PER_EPOCH, verbose=False)
    rules = {"learning_rate": job.candidate.learning_rate, "feature_fraction": 0.2, "lambda_l2": 5}
    return Trees(_train(job, rules, [stop]), 1.0)


def train_random_forest(job: Job) -> Trees:
    rules = {
        "boosting": "rf",
        "bagging_fraction": 0.632,
        "bagging_freq": 1,
        "feature_fraction": 0.2,
    }
    booster = _train(job, rules, [])
    return Trees(booster, 1 / max(booster.current_iteration(), 1))


def _train(job: Job, rules: dict[str, Any], callbacks: list[Any]) -> lightgbm.Booster:
    options = job.candidate

    def report(state: Any) -> None:
        job.progress(state.iteration + 1, options.trees)
        epochs, rest = divmod(state.iteration + 1, _TREES_PER_EPOCH)
        if not rest:
            job.record(
                {"epoch": epochs, "valid_quality": float(state.evaluation_result_list[0][2])}
            )

    def judge(scores: np.ndarray, _: object) -> tuple[str, float, bool]:
        return "quality", job.quality(scores), True

    objective, labels = job.task.boosting(job.train.targets)
    train = lightgbm.Dataset(_columns(job.train.inputs), labels)
    valid = train.create_valid(_columns(job.valid.inputs), job.task.boosting(job.valid.targets)[1])
    return lightgbm.train(
        {
            **objective,
            "metric": "None",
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
        valid_sets=[valid],
        feval=judge,
        callbacks=[report, *callbacks],
    )


def _columns(inputs: Inputs) -> csr_matrix:
    return csr_matrix(hstack([csr_array(inputs.dense), inputs.sparse], format="csr"))
