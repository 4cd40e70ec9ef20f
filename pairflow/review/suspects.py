"""The training pairs whose labels are most likely wrong."""

import numpy as np
import pandas as pd

from pairflow.scoring.scorer import Scorer

_SHORTLISTED_FOR_EACH = 10


def choose_suspects(
    scorer: Scorer, rows: pd.DataFrame, second_opinion: np.ndarray, count: int
) -> pd.DataFrame:
    """Up to `count` rows, with a score and a predicted label. `rows` has label and pair.

    The model alone will not do: it has learned the training labels, wrong ones included.
    """
    task = scorer.task
    targets = task.targets(rows["label"])
    doubted = np.argsort(-task.gaps(targets, second_opinion), kind="stable")
    doubted = doubted[: count * _SHORTLISTED_FOR_EACH]
    rows = rows.iloc[doubted]
    scores = (scorer.task_scores(rows) + second_opinion[doubted]) / 2
    predicted, shown = task.columns(scores, 0.5)
    rows = rows.assign(predicted=predicted, score=shown, doubt=task.gaps(targets[doubted], scores))
    return rows[rows["doubt"] > task.wrong_from].drop_duplicates("pair").nlargest(count, "doubt")
