"""Scoring and evaluating whole files."""

from dataclasses import dataclass

from pairflow.data.labelled import read_labelled
from pairflow.data.reader import open_pairs
from pairflow.data.writer import open_table
from pairflow.errors import InputError
from pairflow.progress import Watch, unwatched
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
    summary = Summary()
    with (
        open_pairs(source, settings or ReadSettings(), labelled=False) as batches,
        open_table(output, format=format, source=source) as table,
    ):
        for scored in scorer.score_batches(batches):
            table.write(scored.table)
            summary.add(scored)
            watch(len(scored.table), batches.rows_left(summary.rows))
        if not summary.rows:
            table.write(scorer.score([]))
    return summary


def evaluate_file(
    scorer: Scorer,
    source: str,
    settings: ReadSettings | None = None,
    *,
    watch: Watch = unwatched,
) -> tuple[dict[str, float], int]:
    """The metrics, and how many bad rows they leave out."""
    task = scorer.task
    data = read_labelled(source, settings or ReadSettings(), task.label_kind)
    if len(task.foreign_labels(data.pairs["label"])) > len(data.pairs) / 2:
        raise InputError(
            f"{source}: most labels in column {data.layout.roles()['label']} are none of the "
            f"model's classes ({', '.join(task.choices)}). Name the column with --label-column."
        )
    predictions = scorer.predict(data.pairs, watch)
    if not len(predictions.scores):
        raise InputError(f"{source} holds no pair with two texts. Check --text-columns.")
    return predictions.measure_all(), len(data.rejects) + len(data.pairs) - len(predictions.scores)
