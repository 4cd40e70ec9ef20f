"""Curves to plot."""

import numpy as np
import pandas as pd

from pairflow.metrics.measures import sweep

_POINTS = 100


def precision_recall(labels: np.ndarray, scores: np.ndarray) -> list[dict[str, float]]:
    """At evenly spaced levels of recall."""
    _, hits, false_alarms = sweep(labels, scores)
    points = np.unique(np.searchsorted(hits, np.linspace(1, hits[-1], _POINTS)))
    curve = pd.DataFrame({"recall": hits / hits[-1], "precision": hits / (hits + false_alarms)})
    return curve.iloc[points].round(4).to_dict("records")
