"""The reports of a run: leaderboard, DVC's metrics and plots, and mistakes."""

from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.artifacts import Artifacts
from pairflow.data.writer import open_table
from pairflow.evaluation.leaderboard import Entry, Result
from pairflow.evaluation.mistakes import judge_pairs, wrong_pairs
from pairflow.metrics.measures import precision_recall
from pairflow.pair_tasks.task import Predictions
from pairflow.report.page import VALIDATION_FILE
from pairflow.scoring.scorer import Scorer
from pairflow.storage.files import atomic_write, fresh_folder, write_json
from pairflow.tasks.parts import read_examples, read_table, read_task
from pairflow.workspace import Workspace


def publish_reports(workspace: Workspace, ranked: list[Result], failures: dict[str, str]) -> None:
    """`ranked` starts with the winner."""
    artifacts, reports = workspace.artifacts, workspace.reports
    task = read_task(artifacts)
    parts = {part: read_examples(artifacts, part) for part in artifacts.held_out_parts()}

    def predictions(result: Result, part: str = "valid") -> Predictions:
        return parts[part].predictions(
            task, np.load(artifacts.scores(result.name, part)), result.threshold
        )

    entries, judged = [], {}
    pairs = read_table(artifacts, "valid")[["id", "text_a", "text_b", "label"]]
    mistakes = fresh_folder(reports / "mistakes")
    for result in ranked:
        scored = {part: predictions(result, part) for part in parts}
        scored |= _score_reviewed(artifacts, result.name)
        entries.append(_entry(result, scored, predictions(ranked[0])).model_dump(exclude={"curve"}))
        valid, scores = parts["valid"], np.load(artifacts.scores(result.name, "valid"))
        rows = task.deciding_rows(valid.targets, valid.inputs.pairs.a, scores)
        judged[result.name] = judge_pairs(pairs.iloc[rows].reset_index(drop=True), scored["valid"])
        with open_table(str(mistakes / f"{result.name}.tsv")) as table:
            table.write(wrong_pairs(judged[result.name]))

    _write_plots(fresh_folder(reports / "plots"), ranked, predictions(ranked[0]))
    figures = {part: entries[0][part] for part in ["valid", "test", *entries[0]["pairs"]]}
    write_json(reports / "metrics.json", figures)
    write_json(reports / "failures.json", failures)
    columns = {f"score:{name}": table["score"] for name, table in judged.items()}
    with atomic_write(str(reports / VALIDATION_FILE)) as file:
        judged[ranked[0].name].assign(**columns).to_parquet(file, index=False)
    write_json(reports / "leaderboard.json", entries)


def _score_reviewed(artifacts: Artifacts, name: str) -> dict[str, Predictions]:
    """By the finished bundle, so that these pairs have no say in its calibration or threshold."""
    if not (path := artifacts.split_part("reviewed")).exists():
        return {}
    table, scorer = pd.read_parquet(path), Scorer.load(artifacts.bundle(name), ".")
    scores, task = scorer.task_scores(table), scorer.task
    np.save(artifacts.scores(name, "reviewed"), scores)
    targets, questions = task.targets(table["label"]), scorer.prepare(table).a
    return {"reviewed": Predictions(task, targets, questions, scores, scorer.threshold)}


def _entry(result: Result, scored: dict[str, Predictions], winner: Predictions) -> Entry:
    task, goal = winner.task, result.selected_by
    intervals = {
        part: {m: each.interval(m) for m in task.headline(goal) if m in task.defined_metrics(each)}
        for part, each in scored.items()
    }
    return Entry(
        **dict(result),
        task=task.name,
        reviewed=scored["reviewed"].measure_all() if "reviewed" in scored else {},
        pairs={part: len(each.targets) for part, each in scored.items()},
        intervals=intervals,
        within_noise=scored["valid"].interval(goal, winner)[1] >= 0,
    )


def _write_plots(folder: Path, ranked: list[Result], winner: Predictions) -> None:
    """For `dvc plots`, which draws one line for each file and revision."""
    bars = [{"candidate": each.name, "valid": each.valid[each.selected_by]} for each in ranked]
    write_json(folder / "candidates.json", bars)
    curve = precision_recall(winner.targets, winner.scores) if winner.task.is_binary else []
    write_json(folder / "precision-recall.json", curve)
    (folder / "learning").mkdir()
    for result in ranked:
        if result.curve:
            write_json(folder / "learning" / f"{result.name}.json", result.curve)
