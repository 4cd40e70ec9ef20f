"""The pairs on which a model and the labels disagree."""

import numpy as np
import pandas as pd


def wrong_pairs(scored: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """The most confident first. `scored` has a label and a score."""
    wrong = scored[(scored["score"] >= threshold) != scored["label"]]
    wrong = wrong.assign(mistake=np.where(wrong["label"], "false_negative", "false_positive"))
    return wrong.loc[(wrong["score"] - wrong["label"]).abs().sort_values(ascending=False).index]
