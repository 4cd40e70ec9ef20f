"""A labelled file in memory: its good rows, and the rows set aside with their reasons."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from pairflow.data.kept import NOTHING, Keep, kept_columns
from pairflow.data.labels import LABEL_FAULTS, LabelError, LabelKind
from pairflow.data.layout import Layout
from pairflow.data.reader import open_pairs
from pairflow.data.writer import open_table
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

MAX_REJECTED = 0.1
_FEW_ROWS = 5
_DTYPES = {"id": "str", "text_a": "str", "text_b": "str", "label": "Int8", "line": "int64"}
_FILLED_DTYPES = {"binary": "int8", "grade": "float64", "class": "str"}
_BINARY_ADVICE = (
    " Labels must say yes or no: name the value that means yes with {}, or use the task regress "
    "for grades and classify for classes."
)
_REJECT_COLUMNS = ["line", "error", "id", "text_a", "text_b"]


@dataclass(frozen=True)
class Labelled:
    pairs: pd.DataFrame
    """id, text_a, text_b, label, line"""
    rejects: pd.DataFrame
    """line, error, id, text_a, text_b"""
    layout: Layout
    unknown_labels: list[str] = field(default_factory=list)


def read_labelled(
    source: str | pd.DataFrame,
    settings: ReadSettings,
    kind: LabelKind = "binary",
    keep: Keep = NOTHING,
) -> Labelled:
    """Reads a file to learn from or to evaluate on, and refuses one that was probably misread."""
    data = read_whole(source, settings, labelled=True, kind=kind, keep=keep)
    require_usable(data)
    return data


def read_whole(
    source: str | pd.DataFrame,
    settings: ReadSettings,
    *,
    labelled: bool,
    kind: LabelKind = "binary",
    keep: Keep = NOTHING,
) -> Labelled:
    """Reads every row, however many are bad. Unless `labelled`, the pairs have no label column."""
    with open_pairs(source, settings, labelled=labelled, kind=kind, keep=keep) as batches:
        frames = list(batches)
    empty = pd.DataFrame(columns=[*_DTYPES, "error"]).astype(_DTYPES | {"error": "str"})
    rows = pd.concat(frames or [empty], ignore_index=True)
    good = rows["error"].isna()
    pairs = rows.loc[good, [*_DTYPES, *kept_columns(rows)]].reset_index(drop=True)
    pairs = (
        pairs.astype({"label": _FILLED_DTYPES[kind]}) if labelled else pairs.drop(columns="label")
    )
    rejects = rows.loc[~good, _REJECT_COLUMNS].reset_index(drop=True)
    return Labelled(pairs, rejects, batches.layout, batches.unknown_labels)


def require_usable(data: Labelled) -> None:
    settings, kind = data.layout.reading.settings, data.layout.reading.kind
    location, bad = data.layout.reading.location, len(data.rejects)
    rows = len(data.pairs) + bad
    if data.layout.is_review and not rows:
        raise InputError(f"{location} has no labels yet. Fill in some, and save it.")
    if not rows:
        raise InputError(f"{location} holds no pairs. Check that the export finished.")
    allowed = max(MAX_REJECTED * rows, min(_FEW_ROWS, (rows - 1) // 2))
    if settings.max_rejected is not None:
        allowed = settings.max_rejected * rows
    if bad > allowed or bad == rows:
        raise _misread(data, rows)
    if kind == "binary" and settings.positive_label is not None and not data.pairs["label"].any():
        raise LabelError(
            f"{location}: no row has the label {settings.positive_label!r}. "
            f"Check {settings.option('positive_label')}."
        )


def write_rejects(location: str, rejects: Mapping[str, pd.DataFrame]) -> None:
    """Writes the rejected rows of each named file as one table, with their line numbers."""
    columns = ["file", *_REJECT_COLUMNS]
    with open_table(location) as table:
        for frame in [rows.assign(file=file)[columns] for file, rows in rejects.items()]:
            table.write(frame)
        table.write(pd.DataFrame(columns=columns))


def _misread(data: Labelled, rows: int) -> InputError:
    rejects, reading = data.rejects, data.layout.reading
    option, bad_labels = reading.settings.option, rejects["error"].isin(LABEL_FAULTS.values())
    firsts = rejects.drop_duplicates("error").head(3).itertuples()
    examples = "".join(f"\n  line {row.line}: {row.error}" for row in firsts)
    advice, error = f"Check {reading.text_option}.", InputError
    if bad_labels.mean() > 0.5:
        advice, error = f"Check {option('label_column')}.", LabelError
        advice += _BINARY_ADVICE.format(option("positive_label")) * (reading.kind == "binary")
    unknown = f" Labels include {data.unknown_labels}." * bool(data.unknown_labels)
    return reading.refusal(
        f"{len(rejects):,} of {rows:,} rows are bad, so the file was probably misread.{examples}\n"
        f"{advice} To go on without those rows, raise {option('max_rejected')}.",
        note=f"It was read as {data.layout}.{unknown}",
        error=error,
    )
