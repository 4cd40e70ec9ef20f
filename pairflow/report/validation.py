"""What the page shows of the scored validation pairs: what `judge_pairs` gives."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from pairflow.bundles.bundle import Bundle
from pairflow.evaluation.mistakes import judge_pairs, wrong_pairs
from pairflow.evaluation.trivial import trivial_metrics
from pairflow.metrics.measures import measure_binary
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.text.contrasts import make_contrasts
from pairflow.text.normalise import normalise
from pairflow.text.tokenizer import split_characters

METRICS = ("precision", "recall", "f1")
_SLICES = 5
_CONTRAST_SOURCES = 2_500
_CONTRASTS, _HEAVY_CONTRASTS, _CONTRAST_EXAMPLES = 50, 10, 3  # of each kind


def trivial_figures(pairs: pd.DataFrame, kind: type[Task]) -> dict[str, float]:
    task = kind.fit(pairs["label"])
    targets, questions = task.targets(pairs["label"]), pairs["text_a"].map(normalise).factorize()[0]
    return trivial_metrics(Predictions(task, targets, questions, scores=targets))


def contrast_checks(pairs: pd.DataFrame, bundle: Bundle) -> list[dict[str, Any]]:
    """For each kind of made-up pair, how many the model gets right, and its worst examples."""
    questions = pairs.sample(min(len(pairs), _CONTRAST_SOURCES), random_state=0)
    per_kind = _HEAVY_CONTRASTS if bundle.is_heavy else _CONTRASTS
    made = make_contrasts([*questions["text_a"], *questions["text_b"]], per_kind, seed=0)
    texts = bundle.prepare(made["text_a"].tolist(), made["text_b"].tolist())
    labels, scores = bundle.task.targets(made["label"]), bundle.scores(texts)
    predictions = Predictions(bundle.task, labels, texts.a, scores, bundle.calibration.threshold)
    judged = judge_pairs(made, predictions)
    return [
        {
            "kind": kind,
            "label": rows["label"].iloc[0],
            "pairs": len(rows),
            "right": (rows["mistake"] == "").sum(),
            "examples": _marked(rows.sort_values("gap", ascending=False)[:_CONTRAST_EXAMPLES]),
        }
        for kind, rows in judged.groupby("kind", sort=False)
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
    return _marked(wrong_pairs(pairs)[:most])


def _marked(pairs: pd.DataFrame) -> list[dict[str, Any]]:
    """Each text becomes runs of (characters, whether the other question lacks them)."""
    return [
        row | {"a": _mark(row["text_a"], row["text_b"]), "b": _mark(row["text_b"], row["text_a"])}
        for row in pairs.to_dict("records")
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
    return set(split_characters(normalise(text)))


def _mark(text: str, other: str) -> list[tuple[str, bool]]:
    shared = _tokens(other)

    def pieces() -> Iterator[tuple[str, bool]]:
        done = 0
        for token in split_characters(text):
            start = text.index(token, done)
            if start > done:
                yield text[done:start], False
            yield token, not _tokens(token) <= shared
            done = start + len(token)

    runs = groupby(pieces(), key=lambda piece: piece[1])
    return [("".join(piece for piece, _ in run), differs) for differs, run in runs]
