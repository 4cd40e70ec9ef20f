"""The training pairs whose labels are most likely wrong."""

import pandas as pd

from pairflow.scoring.scorer import Scorer

_SHORTLISTED_FOR_EACH = 10


def choose_suspects(scorer: Scorer, rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """Up to `count` rows, with a score. `rows` has label, pair and second_opinion.

    The model alone will not do: it has learned the training labels, wrong ones included.
    """
    rows = rows.assign(doubt=(rows["second_opinion"] - rows["label"]).abs())
    rows = rows.nlargest(count * _SHORTLISTED_FOR_EACH, "doubt")
    scores = (scorer.score(rows)["score"].astype(float) + rows["second_opinion"]) / 2
    rows = rows.assign(score=scores, doubt=(scores - rows["label"]).abs())
    return rows[rows["doubt"] > 0.5].drop_duplicates("pair").nlargest(count, "doubt")
