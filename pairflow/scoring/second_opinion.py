"""A linear model on the features, whose mistakes differ from those of the registered model."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from pairflow.features.inputs import Inputs

_FOLDS = 5
# Puts the standardised features on a par with the n-gram flags.
_DENSE_SCALE = 0.3
# A rough fit is enough.
_MODEL = {"C": 0.1, "max_iter": 60, "tol": 1e-3}


@dataclass(frozen=True)
class SecondOpinion:
    training: Inputs
    labels: np.ndarray

    def on_new(self, inputs: Inputs) -> np.ndarray:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(**_MODEL).fit(self._columns(self.training), self.labels)
        return model.predict_proba(self._columns(inputs))[:, 1]

    def on_training(self) -> np.ndarray:
        """Each pair's score from a fit that has not seen its label."""
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return cross_val_predict(
                LogisticRegression(**_MODEL),
                self._columns(self.training),
                self.labels,
                cv=StratifiedKFold(_FOLDS, shuffle=True, random_state=0),
                method="predict_proba",
            )[:, 1]

    def _columns(self, inputs: Inputs) -> csr_array:
        scaled = StandardScaler().fit(self.training.dense).transform(inputs.dense) * _DENSE_SCALE
        return hstack([csr_array(scaled), inputs.sparse], format="csr")
