"""A model's figures on labelled pairs, with what it takes to judge them."""

from dataclasses import dataclass
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd

from pairflow.data.given import location_of
from pairflow.data.kept import NOTHING, Keep, kept_columns
from pairflow.data.labelled import read_labelled
from pairflow.errors import InputError
from pairflow.evaluation.trivial import trivial_metrics
from pairflow.pair_tasks.task import Predictions
from pairflow.progress import Watch, say, say_passed_over, unwatched
from pairflow.scoring.likeness import Likeness
from pairflow.scoring.scorer import Scorer
from pairflow.settings.reading import ReadSettings

_MOST_VALUES = 200
# Resampling fewer pairs than this gives intervals that are too narrow.
_FEWEST_RESAMPLED = 30
_MOST_RESAMPLED = 10_000
_OTHER_CLASS = "(other)"


@dataclass(frozen=True)
class Figures:
    rows: int
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    """95%, for the metrics on which these pairs give one."""
    trivial: dict[str, float]
    confusion: dict[str, dict[str, int]] | None
    """Counts by true label, and then by the model's. Grades have none."""

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        metrics = predictions.measure_all()
        judged = _intervals(predictions, metrics), trivial_metrics(predictions)
        return cls(len(predictions.scores), metrics, *judged, _confusion(predictions))

    def to_json(self) -> dict[str, object]:
        return self.metrics | {name: each for name, each in vars(self).items() if name != "metrics"}


@dataclass(frozen=True)
class Evaluation:
    predictions: Predictions
    left_out: int
    """Bad rows."""
    groups: dict[str, np.ndarray]
    """The pairs that have each value of the chosen column, the commonest value first."""

    def figures(self) -> Figures:
        return Figures.of(self.predictions)

    def figures_by_value(self) -> dict[str, Figures]:
        return {value: Figures.of(self.predictions.take(at)) for value, at in self.groups.items()}


def evaluate_pairs(
    scorer: Scorer,
    source: str | PathLike[str] | pd.DataFrame,
    settings: ReadSettings,
    *,
    by: str | None = None,
    watch: Watch = unwatched,
) -> Evaluation:
    given = source if isinstance(source, pd.DataFrame) else location_of(source, "source")
    keep, task = NOTHING if by is None else Keep.of([by], settings.argument("by")), scorer.task
    data = read_labelled(given, settings, task.label_kind, keep)
    source = data.layout.reading.location
    say_passed_over(source, data.layout.reading.passed_over)
    if len(task.foreign_labels(data.pairs["label"])) > len(data.pairs) / 2:
        raise InputError(
            f"{source}: most labels in column {data.layout.roles()['label']} are none of the "
            f"model's classes ({', '.join(task.choices)}). "
            f"Name the column with {settings.option('label_column')}."
        )
    pairs = scorer.prepare(data.pairs)
    if not len(filled := np.flatnonzero(pairs.filled)):
        option = settings.option("text_columns")
        raise InputError(f"{source} holds no pair with two texts. Check {option}.")
    groups = _groups(data.pairs.iloc[filled], f"{source}: {keep.option}") if keep else {}
    predictions = scorer.predict_prepared(pairs, data.pairs["label"], watch)
    if left_out := len(data.rejects) + len(data.pairs) - len(filled):
        say(f"Left out: {left_out:,} bad row{'s' * (left_out > 1)}. See `pairflow check`.")
    likeness = Likeness(scorer)
    likeness.add(pairs.take(filled), predictions.scores)
    likeness.say_if_unlike(source)
    return Evaluation(predictions, left_out, groups)


def _groups(rows: pd.DataFrame, option: str) -> dict[str, np.ndarray]:
    column, *others = kept_columns(rows)
    if others:
        raise InputError(f"{option} names more than one column. Give its number.")
    codes, values = pd.factorize(rows[column].str.strip())
    if len(values) > _MOST_VALUES:
        raise InputError(
            f"{option} names a column of {len(values):,} values, and the limit is {_MOST_VALUES}. "
            "Choose a column of categories."
        )
    order = np.argsort(-np.bincount(codes), kind="stable")
    return {values[code]: np.flatnonzero(codes == code) for code in order}


def _intervals(whole: Predictions, metrics: dict[str, float]) -> dict[str, tuple[float, float]]:
    """Of many pairs a random part is resampled, and its interval narrowed by the square root."""
    units = whole.questions if whole.task.held_out_by_question else np.arange(len(whole.scores))
    distinct = np.unique(units)
    if len(distinct) < _FEWEST_RESAMPLED:
        return {}
    count = max(_FEWEST_RESAMPLED, len(distinct) * _MOST_RESAMPLED // len(units))
    drawn = np.random.default_rng(0).permutation(distinct)[:count]
    part, scale = whole.take(np.isin(units, drawn)), (len(drawn) / len(distinct)) ** 0.5
    intervals = {}
    for metric in whole.task.defined_metrics(part):
        if metric != "calibration_error":  # it takes no weights, and so cannot be resampled
            ends = metrics[metric] + scale * (
                np.array(part.interval(metric)) - part.measure(metric)
            )
            intervals[metric] = float(ends[0]), float(ends[1])
    # Pairs that are all right, or all wrong, do not show how far the figure could be off.
    return {metric: ends for metric, ends in intervals.items() if ends[1] - ends[0] > 1e-9}


def _confusion(predictions: Predictions) -> dict[str, dict[str, int]] | None:
    task, targets = predictions.task, predictions.targets
    if not task.choices:
        return None
    answers = np.asarray(task.columns(predictions.scores, predictions.threshold)[0].astype(str))
    truths = np.asarray(task.columns(targets, 0.5)[0].astype(str), dtype=object)
    if not task.is_binary:
        truths[~targets.any(axis=1)] = _OTHER_CLASS
    counts = pd.Series(1, [truths, answers]).groupby(level=[0, 1]).sum().to_dict()
    labels = [*task.choices, *[_OTHER_CLASS] * (_OTHER_CLASS in truths)]
    return {true: {said: counts.get((true, said), 0) for said in task.choices} for true in labels}
