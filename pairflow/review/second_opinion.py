"""A linear model on the features, whose mistakes differ from those of the registered model."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from pairflow.features.inputs import Inputs

_FOLDS = 5
# Puts the standardised features on a par with the n-gram flags.
_DENSE_SCALE = 0.3
_ROUGHLY = {"max_iter": 60, "tol": 1e-3}


@dataclass(frozen=True)
class SecondOpinion:
    training: Inputs
    targets: np.ndarray
    is_binary: bool

    def on_new(self, inputs: Inputs) -> np.ndarray:
        model, _, method = self._method()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(self._columns(self.training), self.targets)
        return self._scores(getattr(model, method)(self._columns(inputs)))

    def on_training(self) -> np.ndarray:
        """Each pair's score from a fit that has not seen its label."""
        model, kind_of_folds, method = self._method()
        columns, folds = (
            self._columns(self.training),
            kind_of_folds(_FOLDS, shuffle=True, random_state=0),
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return self._scores(
                cross_val_predict(model, columns, self.targets, cv=folds, method=method)
            )

    def _method(self) -> tuple[Any, Any, str]:
        if self.is_binary:
            return LogisticRegression(alpha=10, **_ROUGHLY), StratifiedKFold, "predict_proba"
        return Ridge(alpha=20, **_ROUGHLY), KFold, "predict"

    def _scores(self, predicted: np.ndarray) -> np.ndarray:
        if self.is_binary:
            return predicted[:, 1]
        return predicted.clip(self.targets.min(), self.targets.max())

    def _columns(self, inputs: Inputs) -> csr_array:
        scaled = StandardScaler().fit(self.training.dense).transform(inputs.dense) * _DENSE_SCALE
        return hstack([csr_array(scaled), inputs.sparse], format="csr")
