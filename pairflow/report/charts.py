"""The charts, as Plotly figures. Plotly reads markup in labels, so no user's text goes in them."""

from typing import Any

import numpy as np
import pandas as pd

from pairflow.report.validation import METRICS
from pairflow.scoring.manifests import RunManifest

Figure = dict[str, Any]
Rows = list[dict[str, Any]]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#c9bd1f"]
_GREY, _ALARM = "#9aa4ae", "#d55e00"
NAMES = {
    "f1": "F1",
    "macro_f1": "macro F1",
    "auc": "AUC",
    "map": "MAP",
    "mrr": "MRR",
    "mse": "MSE",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "valid": "validation",
}
_DAY_MILLISECONDS = 86_400_000
_SPEEDS = [digit * 10**power for power in range(7) for digit in (1, 3)]
_SHARE = {"range": [-0.02, 1.02]}


def intervals(entries: Rows) -> Figure:
    metric, traces = entries[0]["selected_by"], []
    places = list(range(len(entries)))
    shifts = {"valid": -0.14, "test": 0.14} if metric in entries[0]["test"] else {"valid": 0.0}
    for part, shift in shifts.items():
        values = np.array([entry[part].get(metric, 0) for entry in entries])
        low, high = np.transpose([entry["intervals"][part][metric] for entry in entries])
        bars = {"array": (high - values).tolist(), "arrayminus": (values - low).tolist()}
        rows = [place + shift for place in places]
        traces.append(_trace(_name(part), values, rows, "markers", error_x=bars, hoverinfo="x"))
    names = {"tickvals": places, "ticktext": [entry["name"] for entry in entries]}
    order = {"range": [len(entries) - 0.5, -0.5], "showgrid": False}
    height = max(340, 110 + 34 * len(entries))
    return _figure(traces, {"title": _name(metric)}, names | order, height=height)


def speed(entries: Rows) -> Figure:
    metric = entries[0]["selected_by"]
    traces = [
        _trace(
            entry["name"],
            [entry["pairs_per_second"]],
            [entry["valid"][metric]],
            "markers",
            marker={"size": 13},
        )
        for entry in entries
    ]
    x = {"title": "pairs a second on one core", "type": "log", "tickvals": _SPEEDS}
    return _figure(traces, x, {"title": f"validation {_name(metric)}"})


def precision_recall(curves: dict[str, Rows]) -> Figure:
    traces = _candidate_lines(curves, "recall", "precision", "lines")
    return _figure(traces, {"title": "recall"} | _SHARE, {"title": "precision"} | _SHARE)


def learning(curves: dict[str, Rows], metric: str) -> Figure:
    traces = _candidate_lines(curves, "epoch", "valid_quality", "lines+markers")
    return _figure(
        traces, {"title": "epoch", "rangemode": "tozero"}, {"title": f"validation {_name(metric)}"}
    )


def calibration(bins: pd.DataFrame, outcome: str) -> Figure:
    ends = [bins["score"].min(), bins["score"].max()]
    sizes = [f"{count:,} pairs" for count in bins["pairs"]]
    traces = [
        _trace("measured", bins["score"], bins["outcome"], "lines+markers", text=sizes),
        _trace("ideal", ends, ends, "lines", line={"color": _GREY, "dash": "dot"}),
    ]
    return _figure(traces, {"title": "score"}, {"title": outcome})


def trade_off(outcomes: Rows) -> Figure:
    table = pd.DataFrame(outcomes).query("tp + fp > 0")
    traces = [_trace(_name(m), table["threshold"], table[m], "lines") for m in METRICS]
    return _figure(traces, {"title": "threshold"} | _SHARE, _SHARE, height=300)


def slices(rows: Rows, title: str) -> Figure:
    labels = [
        f"{row['range']}<br>{row['pairs']:,} pairs"
        + (f"<br>{row['positive']:.0%} labelled 1" if "positive" in row else "")
        for row in rows
    ]
    metrics = METRICS if "positive" in rows[0] else ["right"]
    traces = [_bars(_name(m), labels, [row.get(m) for row in rows]) for m in metrics]
    return _figure(traces, {"title": title, "type": "category"}, {"range": [0, 1]})


def volume(runs: list[RunManifest]) -> Figure:
    days = pd.DataFrame(
        {"day": run.finished[:10], "scored": run.rows - run.errors, "errors": run.errors}
        for run in runs
    )
    totals = days.groupby("day").sum()
    traces = [
        _bars(name, totals.index.tolist(), totals[name].tolist())
        | {"marker": {"color": colour}, "width": 0.8 * _DAY_MILLISECONDS}
        for name, colour in (("scored", _COLOURS[0]), ("errors", _ALARM))
    ]
    return _figure(traces, _calendar(runs), {"title": "rows"}, barmode="stack")


def drift(runs: list[RunManifest]) -> Figure:
    traces, calendar = [], _calendar(runs)
    measures = {"positive_rate": "matches", "unknown_token_rate": "unknown characters"}
    for colour, (measure, name) in zip(_COLOURS, measures.items(), strict=False):
        shifts = {run.finished: run.drift[measure] for run in runs if measure in run.drift}
        now, then = ([getattr(s, at) for s in shifts.values()] for at in ("current", "reference"))
        # From the axis's start, or a single run would have no line.
        reference = [calendar["range"][0], *shifts], then[:1] + then
        dotted = {"color": colour, "dash": "dot", "shape": "hv"}
        traces += [
            _trace(name, shifts, now, "lines+markers", line={"color": colour}),
            _trace("in validation", *reference, "lines", line=dotted, showlegend=False),
        ]
    return _figure(traces, calendar, {"tickformat": ".0%", "rangemode": "tozero"})


def _calendar(runs: list[RunManifest]) -> dict[str, Any]:
    """At least a week, in which a missed night shows as a gap."""
    first, last = (pd.Timestamp(run.finished[:10]) for run in (runs[0], runs[-1]))
    day = pd.Timedelta(days=1)
    ends = [str(min(first, last - 6 * day) - day), str(last + day)]
    return {"type": "date", "range": ends, "tickformat": "%b %-d"}


def _candidate_lines(curves: dict[str, Rows], x: str, y: str, mode: str) -> Rows:
    """A candidate has the same colour in every chart. Beyond the colours, a click shows it."""
    traces = []
    for place, (name, points) in enumerate(curves.items()):
        if points:
            xs, ys = ([point[axis] for point in points] for axis in (x, y))
            visible = place < len(_COLOURS) or "legendonly"
            line = {"color": _COLOURS[place % len(_COLOURS)]}
            traces.append(_trace(name, xs, ys, mode, line=line, visible=visible))
    return traces


def _name(key: str) -> str:
    return NAMES.get(key, key)


def _trace(name: str, x: Any, y: Any, mode: str, **style: object) -> dict[str, Any]:
    return {"type": "scatter", "name": name, "x": list(x), "y": list(y), "mode": mode, **style}


def _bars(name: str, x: list[str], y: list[Any]) -> dict[str, Any]:
    return {"type": "bar", "name": name, "x": x, "y": y}


def _figure(traces: Rows, x: dict[str, Any], y: dict[str, Any], **layout: object) -> Figure:
    def axis(given: dict[str, Any]) -> dict[str, Any]:
        title = {"text": given.get("title", ""), "standoff": 10}
        return {"automargin": True, "zeroline": False, **given, "title": title}

    common = {
        "height": 340,
        "colorway": _COLOURS,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "showlegend": True,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02},
        "font": {"family": "system-ui, sans-serif", "size": 12},
    }
    return {"data": traces, "layout": common | {"xaxis": axis(x), "yaxis": axis(y)} | layout}
