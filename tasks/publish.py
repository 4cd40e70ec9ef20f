"""The reports of a run: leaderboard, DVC's metrics and plots, and each candidate's mistakes."""

from typing import Any

import numpy as np
import pandas as pd

from pairflow.data.writer import open_table
from pairflow.evaluation.bootstrap import Predictions, interval
from pairflow.evaluation.metrics import sweep
from pairflow.tasks.outputs import fresh_folder, write_json
from pairflow.tasks.parts import read_table
from pairflow.tasks.results import Result
from pairflow.workspace import Workspace

_PLOT_POINTS = 100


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

    entries, trade_offs = [], []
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
        trade_offs += _precision_recall(result.name, labels["valid"], valid[0])
        with open_table(str(mistakes / f"{result.name}.tsv")) as table:
            table.write(_mistakes(tables["valid"], *valid))

    curves = [{"candidate": result.name} | point for result in ranked for point in result.curve]
    write_json(reports / "learning-curves.json", curves)
    write_json(reports / "precision-recall.json", trade_offs)
    write_json(reports / "metrics.json", {"valid": ranked[0].valid, "test": ranked[0].test})
    write_json(reports / "failures.json", failures)
    write_json(reports / "leaderboard.json", entries)


def _mistakes(table: pd.DataFrame, scores: np.ndarray, threshold: float) -> pd.DataFrame:
    """The wrong pairs, the most confident first."""
    kinds = np.where(table["label"], "false_negative", "false_positive")
    table = table[["id", "text_a", "text_b", "label"]].assign(score=scores, mistake=kinds)
    wrong = table[(scores >= threshold) != table["label"]]
    return wrong.loc[(wrong["score"] - wrong["label"]).abs().sort_values(ascending=False).index]


def _precision_recall(name: str, labels: np.ndarray, scores: np.ndarray) -> list[dict[str, Any]]:
    _, hits, false_alarms = sweep(labels, scores)
    points = np.unique(np.searchsorted(hits, np.linspace(1, hits[-1], _PLOT_POINTS)))
    return [
        {
            "candidate": name,
            "recall": round(right / hits[-1], 4),
            "precision": round(right / (right + wrong), 4),
        }
        for right, wrong in zip(hits[points], false_alarms[points], strict=True)
    ]
