"""Which reviewed pairs are held out.

Most of a review is chosen where one model is unsure, so that model does worse there than any other
would, and no share of those rows is a fair test. Only the rows that were drawn at random are.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pairflow.data.kept import MARK, Keep
from pairflow.data.labelled import read_whole
from pairflow.data.labels import LabelKind
from pairflow.data.workbook import REASON_COLUMN
from pairflow.settings.reading import ReadSettings
from pairflow.splitting.ledger import REVIEWED, TRAIN, Ledger

DRAWN = "new, drawn at random to measure models"
"""Such a row's reason. Workbooks that users hold have these words, so they must not change."""


def read_review(location: str, kind: LabelKind) -> pd.DataFrame:
    """A workbook's labelled pairs, and whether each was `drawn`."""
    keep = Keep((REASON_COLUMN,), "the workbook's first row")
    rows = read_whole(location, ReadSettings(), labelled=True, kind=kind, keep=keep).pairs
    return rows.assign(drawn=rows.pop(MARK + REASON_COLUMN) == DRAWN)


def place_reviews(
    pairs: np.ndarray, reviewed: np.ndarray, drawn: np.ndarray, ledger: Ledger
) -> tuple[np.ndarray, Ledger]:
    """Which pairs are held out as reviewed, and the ledger with every reviewed question placed.

    `pairs` has the hashes of each pair's questions. A drawn pair is held out if it has a question
    of its own: one that is in no other kind of pair, and has never been in another part.
    """
    new = np.setdiff1d(pairs[reviewed], ledger.parts.index)
    parts = np.where(np.isin(new, pairs[~drawn]), TRAIN, REVIEWED)
    ledger = replace(ledger, parts=ledger.with_parts(new, parts))
    return drawn & (ledger.look_up(pairs) == REVIEWED).any(axis=1), ledger
