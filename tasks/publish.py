"""The reports of a run: leaderboard, DVC's metrics and plots, mistakes, and the page."""

from pathlib import Path

import numpy as np

from pairflow.data.storage import atomic_write
from pairflow.data.writer import open_table
from pairflow.evaluation.bootstrap import Predictions, interval
from pairflow.evaluation.curves import precision_recall
from pairflow.evaluation.mistakes import wrong_pairs
from pairflow.report.page import VALIDATION_FILE, write_report
from pairflow.tasks.outputs import fresh_folder, write_json
from pairflow.tasks.parts import read_table
from pairflow.tasks.results import Result
from pairflow.workspace import Workspace


def publish_reports(workspace: Workspace, ranked: list[Result], failures: dict[str, str]) -> None:
    """`ranked` starts with the winner."""
    artifacts, reports = workspace.artifacts, workspace.reports
    tables = {
        part: read_table(artifacts, part) for part in ["valid"] + ["test"] * bool(ranked[0].test)
    }
    labels = {part: table["label"].to_numpy() for part, table in tables.items()}
    metric = workspace.settings.train.select_by

    def predictions(result: Result, part: str) -> Predictions:
        return result.scores(artifacts, part), result.threshold

    entries, scores = [], {}
    pairs = tables["valid"][["id", "text_a", "text_b", "label"]]
    mistakes = fresh_folder(reports / "mistakes")
    for result in ranked:
        valid = predictions(result, "valid")
        lag = interval(metric, labels["valid"], valid, predictions(ranked[0], "valid"))
        intervals = {
            part: {
                name: interval(name, labels[part], predictions(result, part))
                for name in (metric, "auc")
            }
            for part in labels
        }
        noise = {"selected_by": metric, "intervals": intervals, "within_noise": lag[1] >= 0}
        entries.append(result.model_dump(exclude={"curve"}) | noise)
        scores[f"score:{result.name}"] = valid[0]
        with open_table(str(mistakes / f"{result.name}.tsv")) as table:
            table.write(wrong_pairs(pairs.assign(score=valid[0]), result.threshold))

    _write_plots(fresh_folder(reports / "plots"), ranked, labels["valid"], artifacts)
    write_json(reports / "metrics.json", {"valid": ranked[0].valid, "test": ranked[0].test})
    write_json(reports / "failures.json", failures)
    with atomic_write(str(reports / VALIDATION_FILE)) as file:
        pairs.assign(**scores).to_parquet(file, index=False)
    write_json(reports / "leaderboard.json", entries)
    write_report(workspace)


def _write_plots(folder: Path, ranked: list[Result], labels: np.ndarray, artifacts: Path) -> None:
    """For `dvc plots`, which draws one line for each file and revision."""
    bars = [{"candidate": result.name, "f1": result.valid["f1"]} for result in ranked]
    write_json(folder / "candidates.json", bars)
    trade_off = precision_recall(labels, ranked[0].scores(artifacts, "valid"))
    write_json(folder / "precision-recall.json", trade_off)
    (folder / "learning").mkdir()
    for result in ranked:
        if result.curve:
            write_json(folder / "learning" / f"{result.name}.json", result.curve)
