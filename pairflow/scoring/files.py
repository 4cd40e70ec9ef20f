"""Scoring and evaluating whole files."""

from collections.abc import Callable
from dataclasses import dataclass

from pairflow.data.labelled import read_labelled
from pairflow.data.reader import open_pairs
from pairflow.data.writer import open_table
from pairflow.evaluation.metrics import measure
from pairflow.scoring.scorer import Scored, Scorer
from pairflow.settings.reading import ReadSettings


@dataclass
class Summary:
    rows: int = 0
    errors: int = 0
    matches: int = 0
    cut: int = 0
    """Questions that were longer than the model sees."""

    def add(self, scored: Scored) -> None:
        self.rows += len(scored.table)
        self.errors += int(scored.table["error"].notna().sum())
        self.matches += int(scored.table["label"].sum())
        self.cut += scored.pairs.count_cut()


def score_file(
    scorer: Scorer,
    source: str,
    output: str,
    settings: ReadSettings | None = None,
    *,
    format: str | None = None,
    watch: Callable[[int, int | None], object] = lambda rows, expected: None,
) -> Summary:
    """Writes a row for each input row, whole or not at all.

    `watch` is told each batch's rows, and about how many the file has.
    """
    summary = Summary()
    with (
        open_pairs(source, settings or ReadSettings(), labelled=False) as batches,
        open_table(output, format=format, source=source) as table,
    ):
        for scored in scorer.score_batches(batches):
            table.write(scored.table)
            summary.add(scored)
            watch(len(scored.table), batches.expected_rows())
        if not summary.rows:
            table.write(scorer.score([]))
    return summary


def evaluate_file(
    scorer: Scorer, source: str, settings: ReadSettings | None = None
) -> tuple[dict[str, float], int]:
    """The metrics, and how many bad rows they leave out."""
    data = read_labelled(source, settings or ReadSettings())
    scores = scorer.score(data.pairs)["score"]
    scored = scores.notna().to_numpy()
    labels = data.pairs["label"].to_numpy()[scored]
    metrics = measure(labels, scores[scored].to_numpy(float), scorer.threshold)
    return metrics, len(data.rejects) + int((~scored).sum())
