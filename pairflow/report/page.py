"""Putting the page together, from the files in reports/, the registry and the nightly manifests."""

import json
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from pairflow.bundles.bundle import Bundle
from pairflow.errors import InputError, PairflowError
from pairflow.evaluation.leaderboard import FEW_PAIRS, UNTRAINED, read_failures, read_leaderboard
from pairflow.metrics.measures import precision_recall
from pairflow.pair_tasks.catalog import task_named
from pairflow.report import validation
from pairflow.report.charts import Charts, Figure, Rows
from pairflow.report.standing import read_standing
from pairflow.report.texts import Texts
from pairflow.report.thresholds import threshold_stops
from pairflow.scoring.manifests import RunManifest, list_runs
from pairflow.storage.files import atomic_write
from pairflow.text.tokenizer import is_chinese
from pairflow.workspace import Workspace

VALIDATION_FILE = "validation.parquet"
"""In reports/: the validation pairs as the winner judged them, and each candidate's score:NAME."""
_MOST_MISTAKES = 2_000
_LATEST_RUNS = 90


def write_report(workspace: Workspace, output: str | None = None) -> str:
    """Returns where the page was written, by default reports/report.html."""
    output = output or str(workspace.reports / "report.html")
    if PurePath(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the report is a web page. Give a name that ends in .html.")
    templates = Environment(
        loader=PackageLoader("pairflow.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    forms = {"count": "{:,.0f}", "figure": "{:.3f}", "percent": "{:.0%}"}
    templates.filters |= {name: form.format for name, form in forms.items()}
    page = templates.get_template("page.html").render(_contents(workspace), plotly=get_plotlyjs())
    with atomic_write(output) as file:
        file.write(page.encode(errors="replace"))
    return output


def _contents(workspace: Workspace) -> dict[str, Any]:
    entries = read_leaderboard(workspace)
    best, path = entries[0], workspace.reports / VALIDATION_FILE
    if not path.exists():
        raise InputError(f"{path} is missing. Run `pairflow train` to write it.")
    pairs = pd.read_parquet(path)
    task, standing = task_named(best["task"]), read_standing(workspace, best)
    data_language = "zh" if is_chinese([*pairs["text_a"], *pairs["text_b"]]) else "en"
    say = Texts(workspace.settings.report.language or data_language, task.name)
    runs, runs_problem = _read_runs(workspace)
    stops = threshold_stops(pairs, entries, workspace.settings.train) if task.is_binary else []
    figures = _figures(workspace, Charts(say), entries, pairs, stops, runs)
    return {
        "say": say,
        "data_language": data_language,
        "workspace": workspace.folder.name,
        "written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "entries": entries,
        "best": best,
        "untrained": next((each for each in entries if each["architecture"] == UNTRAINED), None),
        "few_pairs": len(pairs) < FEW_PAIRS,
        "task": task,
        "standing": standing,
        "trivial": validation.trivial_figures(pairs, task),
        "contrasts": _contrasts(pairs, standing.bundle) if task.name == "match" else None,
        "wrong": int((pairs["mistake"] != "").sum()),
        "confusion": validation.class_confusion(pairs) if task.label_kind == "class" else None,
        "failures": read_failures(workspace),
        "validation_pairs": len(pairs),
        "mistakes": validation.marked_mistakes(pairs, _MOST_MISTAKES),
        "checks": _read_json(workspace, "data-checks.json"),
        "split": _read_json(workspace, "split.json"),
        "runs": runs,
        "runs_problem": runs_problem,
        "data": {"figures": figures, "stops": stops},
    }


def _figures(
    workspace: Workspace,
    charts: Charts,
    entries: Rows,
    pairs: pd.DataFrame,
    stops: Rows,
    runs: list[RunManifest],
) -> dict[str, Figure]:
    task, threshold = task_named(entries[0]["task"]), entries[0]["threshold"]
    names = [entry["name"] for entry in entries]
    outcomes = pairs["mistake"] == "" if task.label_kind == "class" else pairs["label"]
    curves = {name: _read_json(workspace, f"plots/learning/{name}.json") or [] for name in names}
    figures = {
        "intervals": charts.intervals(entries),
        "speed": charts.speed(entries),
        "calibration": charts.calibration(validation.calibration_bins(pairs["score"], outcomes)),
        "length": charts.slices(validation.by_length(pairs, threshold), "length_axis"),
        "overlap": charts.slices(validation.by_overlap(pairs, threshold), "overlap_axis"),
    }
    if any(curves.values()):
        figures["learning"] = charts.learning(curves, task.watched)
    if stops:
        labels = pairs["label"].to_numpy()
        trade_offs = {n: precision_recall(labels, pairs[f"score:{n}"].to_numpy()) for n in names}
        figures["precision-recall"] = charts.precision_recall(trade_offs)
        figures["trade-off"] = charts.trade_off(stops)
    if runs:
        figures |= {"volume": charts.volume(runs), "drift": charts.drift(runs)}
    return figures


def _contrasts(pairs: pd.DataFrame, bundle: Path | None) -> Rows:
    """None of them without the winner's files, and the page says so."""
    try:
        return validation.contrast_checks(pairs, Bundle.load(bundle)) if bundle else []
    except PairflowError:
        return []


def _read_json(workspace: Workspace, name: str) -> Any:
    """None if it is missing, as a stage's reports are while the stage runs."""
    path = workspace.reports / name
    return json.loads(path.read_bytes()) if path.exists() else None


def _read_runs(workspace: Workspace) -> tuple[list[RunManifest], str | None]:
    """The page says why the runs cannot be read, since that must not fail a training run."""
    try:
        return list_runs(workspace, last=_LATEST_RUNS, idle=False), None
    except PairflowError as error:
        return [], str(error)
