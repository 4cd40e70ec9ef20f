"""What the page shows of the scored validation pairs: what `judge_pairs` gives."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.evaluation.mistakes import wrong_pairs
from pairflow.metrics.measures import confusion, measure_binary
from pairflow.text.normalise import normalise
from pairflow.text.tokenizer import Tokenizer

METRICS = ("f1", "precision", "recall")
_SLICES = 5
_characters = Tokenizer(MAX_TEXT_CHARACTERS).characters


def outcomes_by_threshold(pairs: pd.DataFrame, own: float) -> list[dict[str, float]]:
    """The slider's stops: every hundredth, and the model's own threshold."""
    labels, scores = pairs["label"].to_numpy(), pairs["score"].to_numpy()
    return [
        {"threshold": threshold}
        | dict(zip(("tn", "fp", "fn", "tp"), confusion(labels, scores >= threshold), strict=True))
        | {name: measure_binary(name, labels, scores, threshold) for name in (*METRICS, "accuracy")}
        for threshold in sorted({own, *(step / 100 for step in range(101))})
    ]


def calibration_bins(scores: pd.Series, outcomes: pd.Series) -> pd.DataFrame:
    """The mean score and the mean outcome, in ten equal ranges of score."""
    table = pd.DataFrame({"score": scores, "outcome": outcomes})
    return table.groupby(pd.cut(scores, 10).rename("range"), observed=True).agg(
        score=("score", "mean"), outcome=("outcome", "mean"), pairs=("score", "size")
    )


def class_confusion(pairs: pd.DataFrame) -> pd.DataFrame:
    """Pairs by label (rows) and by the model's class (columns)."""
    return pd.crosstab(pairs["label"], pairs["predicted"])


def by_length(pairs: pd.DataFrame, threshold: float | None) -> list[dict[str, Any]]:
    lengths = (pairs["text_a"].str.len() + pairs["text_b"].str.len()) // 2
    return _by_slice(pairs, threshold, lengths, "")


def by_overlap(pairs: pd.DataFrame, threshold: float | None) -> list[dict[str, Any]]:
    sides = zip(map(_tokens, pairs["text_a"]), map(_tokens, pairs["text_b"]), strict=True)
    percents = [100 * len(a & b) // max(len(a | b), 1) for a, b in sides]
    return _by_slice(pairs, threshold, pd.Series(percents, index=pairs.index), "%")


def marked_mistakes(pairs: pd.DataFrame, most: int) -> list[dict[str, Any]]:
    """Each text becomes runs of (characters, whether the other question lacks them)."""
    return [
        row | {"a": _mark(row["text_a"], row["text_b"]), "b": _mark(row["text_b"], row["text_a"])}
        for row in wrong_pairs(pairs)[:most].to_dict("records")
    ]


def _by_slice(
    pairs: pd.DataFrame, threshold: float | None, values: pd.Series, unit: str
) -> list[dict[str, Any]]:
    """Slices of about equal size. One with no pair labelled 1 has no yes-or-no metrics."""
    edges = np.quantile(values, np.arange(1, _SLICES) / _SLICES)
    slices = []
    for _, rows in pairs.assign(value=values).groupby(np.searchsorted(edges, values)):
        ends = dict.fromkeys([rows["value"].min(), rows["value"].max()])
        figures = {"range": "–".join(map(str, ends)) + unit, "pairs": len(rows)}
        if threshold is None:
            figures["right"] = (rows["mistake"] == "").mean()
        else:
            labels, scores = rows["label"].to_numpy(), rows["score"].to_numpy()
            figures["positive"] = labels.mean()
            figures |= {
                m: measure_binary(m, labels, scores, threshold) for m in METRICS if labels.any()
            }
        slices.append(figures)
    return slices


def _tokens(text: str) -> set[str]:
    return set(_characters(normalise(text)))


def _mark(text: str, other: str) -> list[tuple[str, bool]]:
    shared = _tokens(other)

    def pieces() -> Iterator[tuple[str, bool]]:
        done = 0
        for token in _characters(text):
            start = text.index(token, done)
            if start > done:
                yield text[done:start], False
            yield token, not _tokens(token) <= shared
            done = start + len(token)

    runs = groupby(pieces(), key=lambda piece: piece[1])
    return [("".join(piece for piece, _ in run), differs) for differs, run in runs]
