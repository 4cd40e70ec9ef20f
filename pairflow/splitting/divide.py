"""Each pair's part.

Pairs that are linked through their questions form a group, and a hash sends the group to one part.
Which pairs link groups has to do with their labels: a match joins two wordings, and a mismatch any
two topics. So leaving out many such pairs would skew a part, and two rules avoid it. Standard
questions link nothing, and in entangled data the held-out parts take their share of those pairs.
"""

import numpy as np
import pandas as pd

from pairflow.splitting.groups import (
    connect,
    cut_into_groups,
    find_standard_questions,
    in_big_groups,
)
from pairflow.splitting.ledger import LEFT_OUT, STANDARD, TEST, TRAIN, UNPLACED, VALID, Ledger

# A group that would fill more of a held-out part than this would dominate its metrics.
_LARGEST_HELD_OUT_SHARE = 0.25
_ALWAYS_SMALL_ENOUGH = 10
# Of the pairs that have a held-out question.
_MOST_LOST_SHARE = 1 / 3
_ALWAYS_FEW_ENOUGH = 30


def split_pairs(
    pairs: np.ndarray,
    fractions: tuple[float, float],
    seed: int,
    ledger: Ledger,
    *,
    repair: bool = False,
) -> tuple[np.ndarray, Ledger]:
    """Each pair's part, and the new ledger.

    `pairs` has a row for each pair with the hashes of its two questions, and `fractions` the wanted
    shares of validation and test pairs. `repair` says that the ledger is skewed.
    """
    questions, ends = np.unique(pairs, return_inverse=True)
    count, parts = len(questions), ledger.look_up(questions)
    smallest = min(filter(None, fractions), default=1.0)
    largest = max(_ALWAYS_SMALL_ENOUGH, _LARGEST_HELD_OUT_SHARE * smallest * len(ends))

    oversized = in_big_groups(ends, connect(ends, count), largest)
    hangs_together = 2 * oversized.sum() > len(ends)
    if any(fractions) and (hangs_together or STANDARD in parts):
        parts[find_standard_questions(ends[oversized], count)] = STANDARD
    is_standard = parts[ends] == STANDARD
    if repair:
        # All the customers of some standard questions were held out. Without a few of them,
        # training would see those standard questions only as wrong answers.
        customers = ends[is_standard[:, ::-1] & ~is_standard]
        parts[customers[(questions[customers] % 3 == 0) & (parts[customers] != UNPLACED)]] = TRAIN

    # From here on, a pair with a standard question has its other question at both ends.
    ends = np.where(is_standard, ends[:, ::-1], ends)
    draws = pd.util.hash_array(questions[ends].sum(axis=1, dtype=np.uint64) + np.uint64(seed))
    _place_new_questions(parts, ends, draws, fractions, largest, seed)

    placed = np.where(parts[ends] == STANDARD, TRAIN, parts[ends])
    crosses = placed[:, 0] != placed[:, 1]
    touched = (placed != TRAIN).any(axis=1).sum()
    loses_many = crosses.sum() > max(_ALWAYS_FEW_ENOUGH, _MOST_LOST_SHARE * touched)
    entangled = bool(ledger.entangled or repair or (hangs_together and loses_many))
    # A toss gives each pair to one of its questions, so all are equally likely to be held out.
    owner = parts[np.where(draws % 2, ends.min(axis=1), ends.max(axis=1))]
    across = np.where(entangled & (owner != TRAIN), owner, LEFT_OUT)
    new_ledger = Ledger(ledger.with_parts(questions, parts), entangled)
    return np.where(crosses, across, placed[:, 0]), new_ledger


def _place_new_questions(
    parts: np.ndarray,
    ends: np.ndarray,
    draws: np.ndarray,
    fractions: tuple[float, float],
    largest: float,
    seed: int,
) -> None:
    """A new group joins a placed question that it is paired with, picked by hash, if any."""
    is_new = parts[ends] == UNPLACED
    groups = cut_into_groups(ends[is_new.all(axis=1)], len(parts), largest, seed)
    rows, sides = np.nonzero(is_new)
    own, partner = groups[ends[rows, sides]], parts[ends[rows, 1 - sides]]
    # By another hash than the part's, since the lowest of several draws is not uniform.
    order = np.lexsort((pd.util.hash_array(draws[rows]), partner == UNPLACED))
    present, first = np.unique(own[order], return_index=True)
    leaders = order[first]
    draw, (valid, test) = draws[rows[leaders]] / 2.0**64, fractions
    sizes = np.bincount(own, weights=1 / is_new.sum(axis=1)[rows])[present]
    chosen = np.full(len(parts), UNPLACED)
    chosen[present] = np.select(
        [sizes > largest, partner[leaders] != UNPLACED, draw < valid, draw > 1 - test],
        [TRAIN, partner[leaders], VALID, TEST],
        TRAIN,
    )
    parts[parts == UNPLACED] = chosen[groups][parts == UNPLACED]
