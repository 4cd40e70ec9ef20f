"""The pairs that a person should see: new ones, uncertain or random, and doubtful labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairflow.features.neighbours import nearest, ngram_bags, spread_out
from pairflow.scoring.scorer import Scorer
from pairflow.text.pairs import Texts
from pairflow.text.sequences import hash_texts

_SHORTLISTED_FOR_EACH = 4
_SHORTLISTED_FOR_A_SUSPECT = 10
_NEIGHBOURS = 10
_TOO_ALIKE = 0.75
# With fewer pairs than this gives a usual review, the gate could not tell a real gain from luck.
_DRAWN_SHARE, _MOST_DRAWN = 0.3, 300
# A question in so many pairs is like an FAQ's, and training cannot do without it.
_COMMON = 4


@dataclass(frozen=True)
class OffLimits:
    pairs: np.ndarray
    """The hashes of pairs that have a label."""
    questions: np.ndarray
    """The hashes of held-out questions, which must stay out of training."""
    trained: np.ndarray
    """The hashes of training questions. A pair that has no other cannot measure a model."""


def choose_new(
    scorer: Scorer,
    batches: Iterable[pd.DataFrame],
    count: int,
    off_limits: OffLimits,
    second_opinion: Callable[[pd.DataFrame], np.ndarray],
) -> pd.DataFrame:
    """Up to `count` of the reader's rows, with a score, and whether each was `drawn` at random.

    The others are those that the model is least sure of.
    """
    task = scorer.task
    unsure, drawn = _shortlists(scorer, batches, count * _SHORTLISTED_FOR_EACH, off_limits)
    if unsure.empty:
        return unsure
    drawn = drawn[: int(_DRAWN_SHARE * min(count, len(unsure)))]
    unsure = _apart_from(drawn, unsure, task.held_out_by_question)
    rows = pd.concat([drawn.assign(drawn=True), unsure.assign(drawn=False)], ignore_index=True)
    # One model's doubt is partly its own noise, which the mean of two evens out.
    scores = (np.array(rows["score"].tolist()) + second_opinion(rows)) / 2
    rows = rows.assign(score=task.columns(scores, 0.5)[1], certainty=task.certainty(scores))
    drawn, unsure = rows[: len(drawn)], rows[len(drawn) :].sort_values("certainty", kind="stable")
    if len(unsure):
        unsure = unsure.iloc[_varied_first(scorer, unsure)[: count - len(drawn)]]
    # Evenly mixed, so that a workbook that is filled in only part of the way has both kinds.
    places = [np.linspace(0, 1, len(kind), endpoint=False) for kind in (unsure, drawn)]
    return pd.concat([unsure, drawn]).iloc[np.argsort(np.concatenate(places), kind="stable")]


def _shortlists(
    scorer: Scorer, batches: Iterable[pd.DataFrame], count: int, off_limits: OffLimits
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that the model is least sure of, and a random sample. No more stay in memory."""
    task, unsure, drawn = scorer.task, pd.DataFrame(), pd.DataFrame()
    for batch in batches:
        batch = batch[batch["error"].isna()]
        pairs = scorer.prepare(batch)
        texts = hash_texts(pairs.texts.texts)
        first, second = texts[pairs.a], texts[pairs.b]
        hashes = pairs.hashes(symmetric=task.symmetric)
        barred = np.isin([first, second], off_limits.questions).any(axis=0)
        wanted = ~barred & ~np.isin(hashes, off_limits.pairs) & pairs.filled & ~pairs.identical
        second = first if task.held_out_by_question else second  # so its answers are drawn together
        lots = pd.util.hash_array(first + second)
        batch = batch.assign(pair=hashes, first=first, second=second, lot=lots)[wanted]
        scores = scorer.task_scores(batch)
        batch = batch.assign(score=list(scores), certainty=task.certainty(scores))
        known = np.isin(batch[["first", "second"]], off_limits.trained).all(axis=1)
        unsure = _lowest(count, "certainty", unsure, batch)
        drawn = _lowest(_MOST_DRAWN, "lot", drawn, batch[~known])
    return unsure, drawn


def _lowest(count: int, column: str, *tables: pd.DataFrame) -> pd.DataFrame:
    rows = pd.concat([table for table in tables if len(table.columns)], ignore_index=True)
    return rows.drop_duplicates("pair").sort_values(column, kind="stable")[:count]


def _apart_from(drawn: pd.DataFrame, rows: pd.DataFrame, by_question: bool) -> pd.DataFrame:
    """Without the drawn pairs, and those that would bring their questions into training."""
    rows, ends = rows[~np.isin(rows["pair"], drawn["pair"])], ["first", "second"]
    questions, uses = np.unique(pd.concat([drawn, rows])[ends], return_counts=True)
    reserved = np.intersect1d(questions[by_question | (uses < _COMMON)], drawn[ends])
    return rows[~np.isin(rows[ends], reserved).any(axis=1)]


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
