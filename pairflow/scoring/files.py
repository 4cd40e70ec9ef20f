"""Scoring and evaluating whole files."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from os import PathLike

import pandas as pd

from pairflow.data.given import location_of
from pairflow.data.kept import Keep, with_kept
from pairflow.data.limits import require_excel_room
from pairflow.data.reader import Batches, open_pairs
from pairflow.data.writer import choose_format, open_table
from pairflow.errors import InputError
from pairflow.progress import Watch, say_passed_over, unwatched
from pairflow.scoring.evaluate import evaluate_pairs
from pairflow.scoring.likeness import Likeness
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
    keep: str | Sequence[str] | None = None,
    threshold: float | None = None,
    watch: Watch = unwatched,
) -> Summary:
    """Writes a row for each input row, whole or not at all. A workbook keeps all by default."""
    source, output = location_of(source, "source"), location_of(output, "output")
    settings, summary = _settings(scorer, settings), Summary()
    scorer, format = scorer.at_threshold(threshold), choose_format(output, format)
    kept = Keep.of("all" if keep is None and format == "xlsx" else keep, settings.argument("keep"))
    if kept and format == "atec":
        raise InputError(f"The format atec has only ids and labels. Leave out {kept.option}.")
    if format == "xlsx":
        with open_pairs(source, settings, labelled=False) as batches:
            for rows in accumulate(map(len, batches)):
                require_excel_room(rows)
    likeness = Likeness(scorer)
    with (
        open_pairs(source, settings, labelled=False, keep=kept) as batches,
        open_table(output, format=format, source=source) as table,
    ):
        for scored in scorer.score_batches(batches):
            table.write(scored.table)
            summary.add(scored)
            likeness.add(scored.pairs, scored.scores)
            watch(len(scored.table), batches.rows_left(summary.rows))
        if not summary.rows:
            table.write(_no_scores(scorer, batches))
    say_passed_over(source, batches.passed_over)
    likeness.say_if_unlike(source)
    return summary


def score_whole_file(
    scorer: Scorer, source: str, settings: ReadSettings, keep: Keep
) -> pd.DataFrame:
    with open_pairs(source, settings, labelled=False, keep=keep) as batches:
        tables = [scored.table for scored in scorer.score_batches(batches)]
    say_passed_over(source, batches.passed_over)
    return pd.concat(tables or [_no_scores(scorer, batches)], ignore_index=True)


def evaluate_file(
    scorer: Scorer,
    source: str | PathLike[str] | pd.DataFrame,
    settings: ReadSettings | None = None,
    *,
    watch: Watch = unwatched,
) -> tuple[dict[str, float], int]:
    """The metrics, and how many bad rows they leave out."""
    evaluation = evaluate_pairs(scorer, source, _settings(scorer, settings), watch=watch)
    return evaluation.predictions.measure_all(), evaluation.left_out


def _no_scores(scorer: Scorer, batches: Batches) -> pd.DataFrame:
    return with_kept(scorer.score_given([]), pd.DataFrame(columns=[*batches.kept], dtype="str"))


def _settings(scorer: Scorer, given: ReadSettings | None) -> ReadSettings:
    if not isinstance(scorer, Scorer):
        raise InputError(f"Give a model from pairflow.load(), not {type(scorer).__name__}.")
    return scorer.read.overlaid(given)
