"""The charts, as Plotly figures. Plotly reads markup in labels, so no user's text goes in them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pairflow.report.texts import Texts
from pairflow.report.validation import METRICS
from pairflow.scoring.manifests import RunManifest

Figure = dict[str, Any]
Rows = list[dict[str, Any]]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#c9bd1f"]
_GREY, _ALARM = "#9aa4ae", "#d55e00"
_SYMBOLS, _DASHES = ("circle", "diamond", "square", "x"), ("solid", "dash", "dot", "dashdot")
_DAY_MILLISECONDS = 86_400_000
_SPEEDS = [digit * 10**power for power in range(7) for digit in (1, 3)]
_SHARE = {"range": [-0.02, 1.02], "tickformat": ".0%"}


@dataclass(frozen=True)
class Charts:
    say: Texts

    def intervals(self, entries: Rows) -> Figure:
        metric, traces = entries[0]["selected_by"], []
        for part, shift in {"valid": 0.05, "test": 0.3}.items():
            if metric in entries[0][part]:
                values = np.array([entry[part].get(metric, 0) for entry in entries])
                low, high = np.transpose([entry["intervals"][part][metric] for entry in entries])
                bars = {"array": (high - values).tolist(), "arrayminus": (values - low).tolist()}
                rows = np.arange(len(entries)) + shift
                traces.append(
                    _trace(self.say(part), values, rows, "markers", error_x=bars, hoverinfo="x")
                )
        # Above their rows: beside them, long names would leave a phone no room for the chart.
        above = {"xref": "paper", "x": 0, "xanchor": "left", "showarrow": False}
        names = [{"text": e["name"], "y": row - 0.3} | above for row, e in enumerate(entries)]
        order = {"range": [len(entries) - 0.4, -0.6], "visible": False}
        height = max(240, 100 + 48 * len(entries))
        return _figure(traces, {"title": self.say(metric)}, order, height=height, annotations=names)

    def speed(self, entries: Rows) -> Figure:
        metric = entries[0]["selected_by"]
        traces = [
            _trace(e["name"], [e["pairs_per_second"]], [e["valid"][metric]], "markers")
            | _look_of(place, marker_size=13)
            for place, e in enumerate(entries)
        ]
        x = {"title": self.say("speed_axis"), "type": "log", "tickvals": _SPEEDS}
        return _figure(traces, x | {"tickformat": ","}, {"title": self.say(metric)})

    def precision_recall(self, curves: dict[str, Rows]) -> Figure:
        x, y = ({"title": self.say(metric)} | _SHARE for metric in ("recall", "precision"))
        return _figure(_candidate_lines(curves, "recall", "precision", "lines"), x, y)

    def learning(self, curves: dict[str, Rows], metric: str) -> Figure:
        traces = _candidate_lines(curves, "epoch", "valid_quality", "lines+markers")
        x = {"title": self.say("epoch"), "rangemode": "tozero"}
        return _figure(traces, x, {"title": self.say(metric)})

    def calibration(self, bins: pd.DataFrame) -> Figure:
        say, ends = self.say, [bins["score"].min(), bins["score"].max()]
        sizes = [say("pairs", count=count) for count in bins["pairs"]]
        traces = [
            _trace(say("measured"), bins["score"], bins["outcome"], "lines+markers", text=sizes),
            _trace(say("ideal"), ends, ends, "lines", line={"color": _GREY, "dash": "dot"}),
        ]
        return _figure(traces, {"title": say("score")}, {"title": say("calibration_axis")})

    def trade_off(self, stops: Rows) -> Figure:
        table = pd.DataFrame(stops)
        traces = [_trace(self.say(m), table["threshold"], table[m], "lines") for m in METRICS]
        return _figure(traces, {"title": self.say("threshold"), "range": [0, 1]}, _SHARE)

    def slices(self, rows: Rows, title: str) -> Figure:
        """Bars that lie down, so that each label has a line to itself at any width."""
        labels = [
            f"<b>{row['range']}</b><br>{self.say('pairs', count=row['pairs'])}"
            + (f"<br>{self.say('positive', share=row['positive'])}" if "positive" in row else "")
            for row in rows
        ]
        bars = {
            "type": "bar",
            "orientation": "h",
            "texttemplate": "%{x}",
            "textposition": "outside",
        }
        traces = [
            {"name": self.say(metric), "x": [row.get(metric) for row in rows], "y": labels} | bars
            for metric in (["right"] if "right" in rows[0] else METRICS)
        ]
        shares = _SHARE | {"range": [0, 1.25], "tickvals": [0, 0.5, 1]}  # with room for a figure
        order = {"title": self.say(title), "type": "category", "autorange": "reversed"}
        return _figure(traces, shares, order, height=420)

    def volume(self, runs: list[RunManifest]) -> Figure:
        days = pd.DataFrame(
            {"day": run.finished[:10], "scored": run.rows - run.errors, "errors": run.errors}
            for run in runs
        )
        totals = days.groupby("day").sum()
        traces = [
            {"type": "bar", "name": self.say(name), "marker": {"color": colour}}
            | {"x": list(totals.index), "y": list(totals[name]), "width": 0.8 * _DAY_MILLISECONDS}
            for name, colour in (("scored", _COLOURS[0]), ("errors", _ALARM))
        ]
        return _figure(traces, self._calendar(runs), {"title": self.say("rows")}, barmode="stack")

    def drift(self, runs: list[RunManifest]) -> Figure:
        traces, calendar = [], self._calendar(runs)
        for colour, name in zip(_COLOURS, ("positive_rate", "unknown_token_rate"), strict=False):
            shifts = {run.finished: run.drift[name] for run in runs if name in run.drift}
            now = [shift.current for shift in shifts.values()]
            then = [shift.reference for shift in shifts.values()]
            # From the axis's start, or a single run would have no line.
            reference = [calendar["range"][0], *shifts], then[:1] + then
            dotted = {"color": colour, "dash": "dot", "shape": "hv"}
            traces += [
                _trace(self.say(name), shifts, now, "lines+markers", line={"color": colour}),
                _trace(self.say("valid"), *reference, "lines", line=dotted, showlegend=False),
            ]
        return _figure(traces, calendar, {"tickformat": ".0%", "rangemode": "tozero"})

    def _calendar(self, runs: list[RunManifest]) -> dict[str, Any]:
        """At least a week, in which a missed night shows as a gap."""
        first, last = (pd.Timestamp(run.finished[:10]) for run in (runs[0], runs[-1]))
        day = pd.Timedelta(days=1)
        ends = [str(min(first, last - 6 * day) - day), str(last + day)]
        return {"type": "date", "range": ends, "tickformat": self.say("day_format")}


def _candidate_lines(curves: dict[str, Rows], x: str, y: str, mode: str) -> Rows:
    """Beyond as many candidates as there are colours, a click on its name shows one."""
    return [
        _trace(name, [point[x] for point in points], [point[y] for point in points], mode)
        | _look_of(place, marker_size=6)
        | {"visible": place < len(_COLOURS) or "legendonly"}
        for place, (name, points) in enumerate(curves.items())
        if points
    ]


def _look_of(place: int, marker_size: int) -> dict[str, Any]:
    """A candidate looks the same in every chart, and unlike those that share its colour."""
    turn, colour = place // len(_COLOURS) % len(_SYMBOLS), _COLOURS[place % len(_COLOURS)]
    return {
        "line": {"color": colour, "dash": _DASHES[turn]},
        "marker": {"color": colour, "symbol": _SYMBOLS[turn], "size": marker_size},
    }


def _trace(name: str, x: Any, y: Any, mode: str, **style: object) -> dict[str, Any]:
    return {"type": "scatter", "name": name, "x": list(x), "y": list(y), "mode": mode, **style}


def _figure(traces: Rows, x: dict[str, Any], y: dict[str, Any], **layout: object) -> Figure:
    def axis(given: dict[str, Any]) -> dict[str, Any]:
        title = {"text": given.get("title", ""), "standoff": 10}
        plain = {"automargin": True, "zeroline": False, "fixedrange": True, "ticklabelstandoff": 6}
        return plain | given | {"title": title}

    common = {
        "height": 300 + 19 * len(traces),  # with room for the legend
        "colorway": _COLOURS,
        "dragmode": False,  # a swipe scrolls the page
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "showlegend": True,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02},
        "font": {"family": "system-ui, sans-serif", "size": 12},
    }
    return {"data": traces, "layout": common | {"xaxis": axis(x), "yaxis": axis(y)} | layout}
