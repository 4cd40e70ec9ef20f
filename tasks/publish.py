"""The reports of a run: leaderboard, DVC's metrics and plots, and each candidate's mistakes."""

from pathlib import Path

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

    entries = []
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
        with open_table(str(mistakes / f"{result.name}.tsv")) as table:
            table.write(_mistakes(tables["valid"], *valid))

    _write_plots(fresh_folder(reports / "plots"), ranked, labels["valid"], artifacts)
    write_json(reports / "metrics.json", {"valid": ranked[0].valid, "test": ranked[0].test})
    write_json(reports / "failures.json", failures)
    write_json(reports / "leaderboard.json", entries)


def _mistakes(table: pd.DataFrame, scores: np.ndarray, threshold: float) -> pd.DataFrame:
    """The wrong pairs, the most confident first."""
    kinds = np.where(table["label"], "false_negative", "false_positive")
    table = table[["id", "text_a", "text_b", "label"]].assign(score=scores, mistake=kinds)
    wrong = table[(scores >= threshold) != table["label"]]
    return wrong.loc[(wrong["score"] - wrong["label"]).abs().sort_values(ascending=False).index]


def _write_plots(folder: Path, ranked: list[Result], labels: np.ndarray, artifacts: Path) -> None:
    """For `dvc plots`, which draws one line for each file and revision."""
    bars = [{"candidate": result.name, "f1": result.valid["f1"]} for result in ranked]
    write_json(folder / "candidates.json", bars)
    _, hits, false_alarms = sweep(labels, ranked[0].scores(artifacts, "valid"))
    points = np.unique(np.searchsorted(hits, np.linspace(1, hits[-1], _PLOT_POINTS)))
    trade_off = pd.DataFrame({"recall": hits / hits[-1], "precision": hits / (hits + false_alarms)})
    write_json(folder / "precision-recall.json", trade_off.iloc[points].round(4).to_dict("records"))
    (folder / "learning").mkdir()
    for result in ranked:
        if result.curve:
            write_json(folder / "learning" / f"{result.name}.json", result.curve)
