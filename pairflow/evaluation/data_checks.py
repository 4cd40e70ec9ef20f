"""What is wrong with a set of pair files, before any model is trained on them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from pairflow.data.labelled import Labelled, read_whole, require_usable
from pairflow.data.labels import LabelError, LabelKind, NoLabelsError
from pairflow.data.layout import Layout
from pairflow.errors import InputError
from pairflow.pair_tasks.binary import Binary, Match
from pairflow.pair_tasks.task import Task
from pairflow.settings.reading import ReadSettings
from pairflow.text.normalise import normalise

RARE_LABEL_SHARE = 0.05
_EXAMPLES = 5


@dataclass(frozen=True)
class Problem:
    part: str
    kind: str
    count: int
    message: str
    lines: list[int]
    """The first few lines that show it."""

    def __str__(self) -> str:
        more = ", ..." if self.count > len(self.lines) else ""
        where = f"line{'s' * (len(self.lines) > 1)} {', '.join(map(str, self.lines))}{more}"
        return f"{self.part}: {self.message}" + (f" ({where})" if self.lines else "")


@dataclass(frozen=True)
class FileSummary:
    layout: Layout
    rows: int
    bad_rows: int
    labels: dict[str, int] | None
    """The pairs with each label. None for grades, and without labels."""
    lengths: dict[str, int] | None
    """Of the questions, in characters."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"file": self.layout.reading.location, "layout": self.layout.to_json()}

    def __str__(self) -> str:
        parts = [f"{self.rows:,} rows"]
        if self.labels and (labelled := sum(self.labels.values())):
            shares = (f"{count / labelled:.1%} {name}" for name, count in self.labels.items())
            parts.append(f"labelled {', '.join(islice(shares, _EXAMPLES))}")
        if self.lengths:
            parts.append(
                "question length median {median}, 95% {p95}, max {max}".format(**self.lengths)
            )
        return "; ".join(parts)


@dataclass(frozen=True)
class Findings:
    files: dict[str, FileSummary]
    problems: list[Problem]

    def to_json(self) -> dict[str, Any]:
        """`rows` counts the first file's rows, good and bad."""
        return {
            "rows": next(iter(self.files.values())).rows,
            "problems": [asdict(problem) for problem in self.problems],
            "files": {part: summary.to_json() for part, summary in self.files.items()},
        }

    def brief(self) -> list[str]:
        lines = []
        for part, summary in self.files.items():
            lines += [f"{part}: read as {summary.layout}", f"{part}: {summary}"]
            lines += [f"{part}: passed over {what}" for what in summary.layout.reading.passed_over]
        return lines + [str(problem) for problem in self.problems]


def check_files(
    locations: Mapping[str, str], settings: ReadSettings, task: type[Task] = Match
) -> Findings:
    """Checks files by part name. Unusable labels are a finding here, not a reason to stop."""
    parts, refusals = {}, []
    for part, location in locations.items():
        parts[part], refusal = _read_leniently(location, settings, task.label_kind)
        if refusal:
            message = "\n".join([str(refusal), *getattr(refusal, "__notes__", [])])
            refusals.append(Problem(part, "unusable_for_training", 1, message, []))
        if "label" in (pairs := parts[part].pairs):
            parts[part] = replace(
                parts[part], pairs=pairs.assign(label=task.respell(pairs["label"]))
            )
    findings = check_pairs(parts, task)
    return replace(findings, problems=refusals + findings.problems)


def check_pairs(parts: Mapping[str, Labelled], task: type[Task]) -> Findings:
    """Texts are compared after normalising. In a symmetric task, a pair equals its mirror image."""
    keyed = _with_keys({part: data.pairs for part, data in parts.items()}, task.symmetric)
    problems = []
    for part, data in parts.items():
        problems += _bad_rows(part, data.rejects) + _within(part, keyed[part], task)
    for earlier, later in combinations(parts, 2):
        problems += _overlap(later, keyed[later], earlier, keyed[earlier], task)
    return Findings({part: _summarise(data, task) for part, data in parts.items()}, problems)


def _read_leniently(
    location: str, settings: ReadSettings, kind: LabelKind
) -> tuple[Labelled, InputError | None]:
    try:
        data = read_whole(location, settings, labelled=True, kind=kind)
    except InputError as error:
        data = read_whole(location, settings, labelled=False)
        to_be_scored = isinstance(error, NoLabelsError) and data.layout.columns.label is None
        return data, None if to_be_scored else error
    try:
        require_usable(data)
    except LabelError as error:
        return read_whole(location, settings, labelled=False), error
    except InputError as error:
        return data, error
    return data, None


def _count_labels(pairs: pd.DataFrame, task: type[Task]) -> dict[str, int] | None:
    if "label" not in pairs or task.label_kind == "grade":
        return None
    if issubclass(task, Binary):
        return {task.words[label]: int((pairs["label"] == label).sum()) for label in (1, 0)}
    return {name: int(count) for name, count in pairs["label"].value_counts().items()}


def _summarise(data: Labelled, task: type[Task]) -> FileSummary:
    pairs, labels, lengths = data.pairs, _count_labels(data.pairs, task), None
    if len(pairs):
        sizes = np.concatenate([pairs["text_a"].str.len(), pairs["text_b"].str.len()])
        points = {"min": 0, "median": 50, "p95": 95, "p99": 99, "max": 100}
        lengths = {name: round(np.percentile(sizes, point)) for name, point in points.items()}
    bad = len(data.rejects)
    return FileSummary(data.layout, len(pairs) + bad, bad, labels, lengths)


def _with_keys(parts: Mapping[str, pd.DataFrame], symmetric: bool) -> dict[str, pd.DataFrame]:
    """Adds a number for each question (a, b) and for each pair, shared by all parts."""
    texts = [pairs[side] for pairs in parts.values() for side in ("text_a", "text_b")]
    positions, distinct = pd.factorize(pd.concat(texts))
    numbers = pd.factorize(pd.Series(map(normalise, distinct), dtype="str"))[0][positions]
    sides = iter(np.split(numbers.astype(np.int64), np.cumsum([len(each) for each in texts])))
    keyed = {}
    for part, pairs in parts.items():
        a, b = next(sides), next(sides)
        first, second = (np.minimum(a, b), np.maximum(a, b)) if symmetric else (a, b)
        keyed[part] = pairs.assign(a=a, b=b, pair=first * len(distinct) + second)
    return keyed


def _problem(part: str, kind: str, rows: pd.DataFrame, what: str) -> list[Problem]:
    if rows.empty:
        return []
    message = f"{len(rows):,} row{'s' * (len(rows) > 1)} {what}"
    return [Problem(part, kind, len(rows), message, rows["line"].head(_EXAMPLES).tolist())]


def _bad_rows(part: str, rejects: pd.DataFrame) -> list[Problem]:
    reasons = "; ".join(rejects["error"].value_counts().index[:3])
    return _problem(part, "bad_rows", rejects, f"that cannot be used: {reasons}")


def _within(part: str, rows: pd.DataFrame, task: type[Task]) -> list[Problem]:
    repeated_ids = rows[rows["id"].duplicated()]
    repeated = rows[rows["pair"].duplicated()]
    problems = _problem(part, "repeated_ids", repeated_ids, "with a repeated id")
    problems += _problem(part, "repeated_pairs", repeated, "repeating an earlier pair")
    if "label" not in rows or rows.empty:
        return problems
    both_ways = rows[rows.groupby("pair")["label"].transform("nunique") > 1]
    problems += _problem(part, "conflicting_labels", both_ways, "of pairs with conflicting labels")
    if task is Match:
        equal = rows[(rows["a"] == rows["b"]) & (rows["label"] == 0)]
        what = "with equal texts labelled different"
        problems += _problem(part, "equal_but_different", equal, what)
    counts = _count_labels(rows, task) or {}
    for name, count in counts.items():
        if count < RARE_LABEL_SHARE * len(rows) * 2 / len(counts):
            message = f"{count:,} of {len(rows):,} pairs are labelled {name}; label more such pairs"
            problems.append(Problem(part, "unbalanced_labels", count, message, []))
    return problems


def _overlap(
    part: str, rows: pd.DataFrame, other: str, other_rows: pd.DataFrame, task: type[Task]
) -> list[Problem]:
    sides = ["a"] if task.held_out_by_question else ["a", "b"]
    same_pair = rows["pair"].isin(other_rows["pair"])
    same_question = np.isin(rows[sides], other_rows[sides]).any(axis=1) & ~same_pair
    return [
        *_problem(part, "overlapping_pairs", rows[same_pair], f"whose pair is also in {other}"),
        *_problem(
            part, "overlapping_questions", rows[same_question], f"sharing a question with {other}"
        ),
    ]
