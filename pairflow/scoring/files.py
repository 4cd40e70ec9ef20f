"""Scoring and evaluating whole files."""

import os
from dataclasses import dataclass

from pairflow.data.labelled import read_labelled
from pairflow.data.reader import open_pairs
from pairflow.data.writer import open_table
from pairflow.errors import InputError
from pairflow.progress import Watch, say, unwatched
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
            table.write(scorer.score([]))
    say_passed_over(source, batches.passed_over)
    return summary


def evaluate_file(
    scorer: Scorer,
    source: str,
    settings: ReadSettings | None = None,
    *,
    watch: Watch = unwatched,
) -> tuple[dict[str, float], int]:
    """The metrics, and how many bad rows they leave out."""
    source, settings = location_of(source, "source"), _settings(scorer, settings)
    task = scorer.task
    data = read_labelled(source, settings, task.label_kind)
    say_passed_over(source, data.layout.reading.passed_over)
    if len(task.foreign_labels(data.pairs["label"])) > len(data.pairs) / 2:
        raise InputError(
            f"{source}: most labels in column {data.layout.roles()['label']} are none of the "
            f"model's classes ({', '.join(task.choices)}). "
            f"Name the column with {settings.option('label_column')}."
        )
    predictions = scorer.predict(data.pairs, watch)
    if not len(predictions.scores):
        option = settings.option("text_columns")
        raise InputError(f"{source} holds no pair with two texts. Check {option}.")
    return predictions.measure_all(), len(data.rejects) + len(data.pairs) - len(predictions.scores)


def location_of(given: object, role: str) -> str:
    if not isinstance(given, str | os.PathLike):
        kind = type(given).__name__
        raise InputError(f"The {role} must be a path or an s3:// address, not {kind}.")
    return os.fspath(given)


def say_passed_over(location: str, passed_over: list[str]) -> None:
    if passed_over:
        say(f"{location}: passed over {'; '.join(passed_over)}.")


def _settings(scorer: Scorer, given: ReadSettings | None) -> ReadSettings:
    if not isinstance(scorer, Scorer):
        raise InputError(f"Give a model from pairflow.load(), not {type(scorer).__name__}.")
    return scorer.read.overlaid(given)
