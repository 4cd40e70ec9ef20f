"""Scoring and evaluating whole files."""

from dataclasses import dataclass
from os import PathLike

import pandas as pd

from pairflow.data.given import location_of
from pairflow.data.labelled import read_labelled
from pairflow.data.reader import open_pairs
from pairflow.data.writer import open_table
from pairflow.errors import InputError
from pairflow.progress import Watch, say, say_passed_over, unwatched
from pairflow.scoring.scorer import Scored, Scorer
from pairflow.settings.reading import ReadSettings


@dataclass
class Summary:
    rows: int = 0
    errors: int = 0
    matches: int = 0
    """Rows labelled 1."""
    cut: int = 0
    """Questions that were longer than the model sees."""

    def add(self, scored: Scored) -> None:
        self.rows += len(scored.table)
        self.errors += int(scored.table["error"].notna().sum())
        self.matches += int((scored.table["label"] == 1).sum())
        self.cut += scored.pairs.count_cut()


def score_file(
    scorer: Scorer,
    source: str,
    output: str,
    settings: ReadSettings | None = None,
    *,
    format: str | None = None,
    watch: Watch = unwatched,
) -> Summary:
    """Writes a row for each input row, whole or not at all."""
    source, output = location_of(source, "source"), location_of(output, "output")
    settings, summary = _settings(scorer, settings), Summary()
    with (
        open_pairs(source, settings, labelled=False) as batches,
        open_table(output, format=format, source=source) as table,
    ):
        for scored in scorer.score_batches(batches):
            table.write(scored.table)
            summary.add(scored)
            watch(len(scored.table), batches.rows_left(summary.rows))
        if not summary.rows:
            table.write(scorer.score_given([]))
    say_passed_over(source, batches.passed_over)
    return summary


def score_whole_file(scorer: Scorer, source: str, settings: ReadSettings) -> pd.DataFrame:
    with open_pairs(source, settings, labelled=False) as batches:
        tables = [scored.table for scored in scorer.score_batches(batches)]
    say_passed_over(source, batches.passed_over)
    return pd.concat(tables or [scorer.score_given([])], ignore_index=True)


def evaluate_file(
    scorer: Scorer,
    source: str | PathLike[str] | pd.DataFrame,
    settings: ReadSettings | None = None,
    *,
    watch: Watch = unwatched,
) -> tuple[dict[str, float], int]:
    """The metrics, and how many bad rows they leave out."""
    given = source if isinstance(source, pd.DataFrame) else location_of(source, "source")
    settings, task = _settings(scorer, settings), scorer.task
    data = read_labelled(given, settings, task.label_kind)
    source = data.layout.reading.location
    say_passed_over(source, data.layout.reading.passed_over)
    if len(task.foreign_labels(data.pairs["label"])) > len(data.pairs) / 2:
        raise InputError(
            f"{source}: most labels in column {data.layout.roles()['label']} are none of the "
            f"model's classes ({', '.join(task.choices)}). "
            f"Name the column with {settings.option('label_column')}."
        )
    predictions = scorer.predict_labelled(data.pairs, watch)
    if not len(predictions.scores):
        option = settings.option("text_columns")
        raise InputError(f"{source} holds no pair with two texts. Check {option}.")
    if left_out := len(data.rejects) + len(data.pairs) - len(predictions.scores):
        say(f"Left out: {left_out:,} bad row{'s' * (left_out > 1)}. See `pairflow check`.")
    return predictions.measure_all(), left_out


def _settings(scorer: Scorer, given: ReadSettings | None) -> ReadSettings:
    if not isinstance(scorer, Scorer):
        raise InputError(f"Give a model from pairflow.load(), not {type(scorer).__name__}.")
    return scorer.read.overlaid(given)
