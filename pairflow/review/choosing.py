"""The pairs that a person should see: new ones that the model is unsure of, and doubtful labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairflow.features.neighbours import nearest, ngram_bags, spread_out
from pairflow.scoring.scorer import Scorer
from pairflow.text.pairs import TextPairs, Texts
from pairflow.text.sequences import hash_texts

_SHORTLISTED_FOR_EACH = 4
_SHORTLISTED_FOR_A_SUSPECT = 10
_NEIGHBOURS = 10
_TOO_ALIKE = 0.75


@dataclass(frozen=True)
class OffLimits:
    pairs: np.ndarray
    """The hashes of pairs that have a label."""
    questions: np.ndarray
    """The hashes of validation and test questions, which must stay out of training."""

    def allow(self, pairs: TextPairs, hashes: np.ndarray) -> np.ndarray:
        held_out = np.isin(hash_texts(pairs.texts.texts), self.questions)
        return ~(held_out[pairs.a] | held_out[pairs.b] | np.isin(hashes, self.pairs))


def choose_uncertain(
    scorer: Scorer,
    batches: Iterable[pd.DataFrame],
    count: int,
    off_limits: OffLimits,
    second_opinion: Callable[[pd.DataFrame], np.ndarray],
) -> pd.DataFrame:
    """Up to `count` of the reader's rows, with a score."""
    rows = _shortlist(scorer, batches, count * _SHORTLISTED_FOR_EACH, off_limits)
    if rows.empty:
        return rows
    # One model's doubt is partly its own noise, which the mean of two evens out.
    scores = (np.array(rows["score"].tolist()) + second_opinion(rows)) / 2
    rows = rows.assign(score=scorer.task.columns(scores, 0.5)[1])
    rows = rows.iloc[np.argsort(scorer.task.certainty(scores), kind="stable")]
    return rows.iloc[_varied_first(scorer, rows)[:count]]


def _shortlist(
    scorer: Scorer, batches: Iterable[pd.DataFrame], count: int, off_limits: OffLimits
) -> pd.DataFrame:
    """The rows that the model is least sure of. No more than these are held in memory."""
    shortlist = pd.DataFrame()
    for batch in batches:
        batch = batch[batch["error"].isna()]
        pairs = scorer.prepare(batch)
        hashes = pairs.hashes(symmetric=scorer.task.symmetric)
        wanted = off_limits.allow(pairs, hashes) & pairs.filled & ~pairs.identical
        scores = scorer.task_scores(batch[wanted])
        batch = batch[wanted].assign(
            pair=hashes[wanted], score=list(scores), certainty=scorer.task.certainty(scores)
        )
        shortlist = pd.concat([shortlist, batch], ignore_index=True).drop_duplicates("pair")
        shortlist = shortlist.nsmallest(count, "certainty")
    return shortlist


def _varied_first(scorer: Scorer, rows: pd.DataFrame) -> np.ndarray:
    """The rows' order, with each that resembles an earlier one moved to the end."""
    pairs = scorer.prepare(rows)
    texts = pairs.texts.texts
    joined = [f"{texts[a]} {texts[b]}" for a, b in zip(pairs.a, pairs.b, strict=True)]
    bags = ngram_bags(Texts(joined, scorer.bundle.tokenizer).tokens("char"))
    alike = nearest(bags, bags, _NEIGHBOURS).tocsr() > _TOO_ALIKE
    order = np.arange(len(rows))
    varied = spread_out(order, alike + alike.T)
    return np.append(varied, np.setdiff1d(order, varied))


def choose_suspects(
    scorer: Scorer, rows: pd.DataFrame, second_opinion: np.ndarray, count: int
) -> pd.DataFrame:
    """Up to `count` rows, with a score and a predicted label. `rows` has label and pair.

    The model alone will not do: it has learned the training labels, wrong ones included.
    """
    task = scorer.task
    targets = task.targets(rows["label"])
    doubted = np.argsort(-task.gaps(targets, second_opinion), kind="stable")
    doubted = doubted[: count * _SHORTLISTED_FOR_A_SUSPECT]
    rows = rows.iloc[doubted]
    scores = (scorer.task_scores(rows) + second_opinion[doubted]) / 2
    predicted, shown = task.columns(scores, 0.5)
    rows = rows.assign(predicted=predicted, score=shown, doubt=task.gaps(targets[doubted], scores))
    return rows[rows["doubt"] > task.wrong_from].drop_duplicates("pair").nlargest(count, "doubt")
