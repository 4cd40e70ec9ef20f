"""The reports of a run: leaderboard, DVC's metrics and plots, and mistakes."""

from pathlib import Path

import numpy as np

from pairflow.data.writer import open_table
from pairflow.evaluation.leaderboard import Entry, Result
from pairflow.evaluation.mistakes import judge_pairs, wrong_pairs
from pairflow.metrics.measures import precision_recall
from pairflow.pair_tasks.task import Predictions
from pairflow.report.page import VALIDATION_FILE
from pairflow.storage.files import atomic_write, fresh_folder, write_json
from pairflow.tasks.parts import read_examples, read_table, read_task
from pairflow.workspace import Workspace


def publish_reports(workspace: Workspace, ranked: list[Result], failures: dict[str, str]) -> None:
    """`ranked` starts with the winner."""
    artifacts, reports = workspace.artifacts, workspace.reports
    task = read_task(artifacts)
    parts = {part: read_examples(artifacts, part) for part in artifacts.held_out_parts()}
    metric = ranked[0].selected_by

    def predictions(result: Result, part: str = "valid") -> Predictions:
        return parts[part].predictions(
            task, np.load(artifacts.scores(result.name, part)), result.threshold
        )

    entries, judged = [], {}
    pairs = read_table(artifacts, "valid")[["id", "text_a", "text_b", "label"]]
    mistakes = fresh_folder(reports / "mistakes")
    for result in ranked:
        lag = predictions(result).interval(metric, predictions(ranked[0]))
        intervals = {
            part: {
                name: predictions(result, part).interval(name)
                for name in task.headline(metric)
                if name in getattr(result, part)
            }
            for part in parts
        }
        entry = Entry(**dict(result), task=task.name, intervals=intervals, within_noise=lag[1] >= 0)
        entries.append(entry.model_dump(exclude={"curve"}))
        judged[result.name] = judge_pairs(pairs, predictions(result))
        with open_table(str(mistakes / f"{result.name}.tsv")) as table:
            table.write(wrong_pairs(judged[result.name]))

    _write_plots(fresh_folder(reports / "plots"), ranked, predictions(ranked[0]))
    write_json(reports / "metrics.json", {"valid": ranked[0].valid, "test": ranked[0].test})
    write_json(reports / "failures.json", failures)
    scores = {f"score:{name}": table["score"] for name, table in judged.items()}
    with atomic_write(str(reports / VALIDATION_FILE)) as file:
        judged[ranked[0].name].assign(**scores).to_parquet(file, index=False)
    write_json(reports / "leaderboard.json", entries)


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
