"""The one reader of pairs and of questions: batches of rows, of which none is dropped."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from operator import itemgetter

import numpy as np
import pandas as pd

from pairflow.data import column_names as usual
from pairflow.data.formats import open_rows
from pairflow.data.given import FRAME_NAME, frame_table
from pairflow.data.header import row_of_names
from pairflow.data.kept import NOTHING, Keep
from pairflow.data.labels import LABEL_FAULTS, LabelKind, LabelParser, usual_label
from pairflow.data.layout import find_layout
from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.data.lines import PADDING, UNDECODABLE
from pairflow.data.table import Reading, Table
from pairflow.settings.reading import ReadSettings

BATCH_ROWS = 20_000
BATCH_CHARACTERS = 4_000_000
_CELL_OVERHEAD = 16  # in characters

_DEFAULTS = ReadSettings()


@contextmanager
def open_pairs(
    source: str | pd.DataFrame,
    settings: ReadSettings = _DEFAULTS,
    *,
    labelled: bool,
    kind: LabelKind = "binary",
    keep: Keep = NOTHING,
) -> Iterator[Batches]:
    """Opens a pair file. Labels are required and parsed only if it is `labelled`."""
    reading = Reading(source if isinstance(source, str) else FRAME_NAME, settings, labelled, kind)
    opened = open_rows(reading) if isinstance(source, str) else nullcontext(frame_table(source))
    with opened as table:
        reading = replace(reading, settings=_DEFAULTS) if table.is_review else reading
        yield Batches(table, reading, keep)


def read_questions(
    location: str,
    column: str | None = None,
    settings: ReadSettings = _DEFAULTS,
    keep: Keep = NOTHING,
) -> tuple[pd.DataFrame, list[str]]:
    """Each row's id, question, line and error, and what was passed over."""
    reading = Reading(location, settings, texts=1, column=column)
    with open_rows(reading) as table:
        batches = list(Batches(table, reading, keep))
    if not batches:
        raise reading.refusal("it holds no questions. Check that the export finished.")
    rows = pd.concat(batches, ignore_index=True).rename(columns={"text_a": "question"})
    return rows.drop(columns="label"), reading.passed_over


class Batches:
    """Yields DataFrames of id, text_a, text_b (of pairs), label, line, error and what is kept."""

    def __init__(self, table: Table, reading: Reading, keep: Keep) -> None:
        self.layout, self._rows = find_layout(table, reading)
        self.kept = keep.places(self.layout)
        self.unknown_labels: list[str] = []
        self._labels = LabelParser(reading.location, reading.kind, reading.settings)
        self._reading, self._table = reading, table
        self._rows_read, self._width = 0, len(self.layout.body.cells) or reading.texts
        if table.is_review and reading.labelled and (at := self.layout.columns.label) is not None:
            self._rows = (row for row in self._rows if row[1][at].strip(PADDING))

    @property
    def passed_over(self) -> list[str]:
        """What gave no row, in phrases without user text. Complete once the batches are read."""
        return self._reading.passed_over

    def rows_left(self, done: int) -> int | None:
        """An estimate for progress, which improves as reading goes on. None for a workbook."""
        expected = self._table.expected_rows
        return expected(self._rows_read) - done if expected else None

    def __iter__(self) -> Iterator[pd.DataFrame]:
        columns, names, width = self.layout.columns, self.layout.body.names, self._width
        # An absent column picks a blank cell, which is appended to each row.
        optional = (-1 if index is None else index for index in (columns.id, columns.label))
        pick = itemgetter(*optional, first := columns.texts[0], columns.texts[-1])
        first_name = names[first] if names and self._table.names is None else UNDECODABLE
        lines: list[int] = []
        picked: list[str] = []
        faults: dict[int, str] = {}
        whole: list[list[str]] = []
        size, keeps = 0, bool(self.kept)
        for line, cells in self._rows:
            if isinstance(cells, str) or len(cells) != width:
                cells, fault = self._fit_to_width(cells)
                if fault:
                    faults[len(lines)] = fault
            # The header again, as in exports that were joined end to end.
            if first_name in cells[first] and [cell.strip(PADDING) for cell in cells] == names:
                faults.pop(len(lines), None)
                self._reading.pass_over("the column names on line {}", line)
                continue
            cells.append("")
            row = pick(cells)
            lines.append(line)
            picked += row
            size += len(row[0]) + len(row[1]) + len(row[2]) + len(row[3])
            if keeps:
                whole.append(cells)
                size += sum(map(len, cells)) + _CELL_OVERHEAD * width
            if len(lines) == BATCH_ROWS or size > BATCH_CHARACTERS:
                yield from self._frames(lines, picked, faults, whole)
                lines, picked, faults, whole, size = [], [], {}, [], 0
        if lines:
            yield from self._frames(lines, picked, faults, whole)

    def _fit_to_width(self, cells: list[str] | str) -> tuple[list[str], str | None]:
        """Pads or trims a row, and says so if its cells may have slipped into the wrong columns."""
        width, last_text = self._width, max(self.layout.columns.texts[: self._reading.texts])
        if isinstance(cells, str):
            return [""] * width, cells
        fitted = (cells + [""] * width)[:width]
        if len(cells) > width:
            last_fits = last_text == width - 1 or usual_label(fitted[-1]) is not None
            slipped = "".join(cells[width:]).strip(PADDING) or (fitted[-1] and not last_fits)
            if slipped and self.kept:  # so that no cell is lost
                fitted[-1] = (self._table.separator or " ").join(cells[width - 1 :])
            hint = "; a text that holds the separator needs quote marks around it"
        else:
            label_moved_up = len(cells) == last_text + 1 and usual_label(cells[-1]) is not None
            slipped, hint = len(cells) <= last_text or label_moved_up, ""
        return fitted, f"expected {width} columns, found {len(cells)}{hint}" if slipped else None

    def _frames(
        self, lines: list[int], picked: list[str], faults: dict[int, str], whole: list[list[str]]
    ) -> Iterator[pd.DataFrame]:
        """One, unless the rows are all headers."""
        roles = ["id", "label", "text_a", "text_b"][: 2 + self._reading.texts]
        cells = {role: _strings(picked[at::4]).str.strip(PADDING) for at, role in enumerate(roles)}
        if later := self._later_headers(lines, cells):
            if not (data := [at for at in range(len(lines)) if at not in later]):
                return
            faults = {new: faults[old] for new, old in enumerate(data) if old in faults}
            cells = {role: each[data].reset_index(drop=True) for role, each in cells.items()}
            lines, whole = [lines[at] for at in data], whole and [whole[at] for at in data]
        labels = cells.pop("label")
        if self.layout.columns.id is None:
            cells["id"] = (pd.Series(np.arange(len(lines))) + self._rows_read + 1).astype("str")
        self._rows_read += len(lines)

        error = pd.Series(index=labels.index, dtype="str")
        if faults:
            error.iloc[list(faults)] = list(faults.values())
        for wrong, reason in self._text_faults(*cells.values()):
            if wrong.any():
                error = error.mask(wrong & error.isna(), reason)

        label, kind = pd.Series(pd.NA, index=labels.index, dtype="Int8"), self._reading.kind
        if self._reading.labelled:
            label = self._labels.parse(labels)
            unknown = labels[label.isna() & error.isna()]
            error[unknown.index] = [LABEL_FAULTS[kind if cell else "blank"] for cell in unknown]
            self.unknown_labels = self.unknown_labels or unknown.str[:40].unique()[:3].tolist()
        if error.notna().any():
            cells = {role: column.str[:MAX_TEXT_CHARACTERS] for role, column in cells.items()}
        for name, at in self.kept.items():
            cells[name] = _strings([row[at].replace(UNDECODABLE, "\ufffd") for row in whole])
        yield pd.DataFrame(cells | {"label": label, "line": np.array(lines), "error": error})

    def _later_headers(self, lines: list[int], cells: dict[str, pd.Series]) -> set[int]:
        """The rows that name the texts, however far down and in whatever spelling."""
        reading, found = self._reading, set[int]()
        if self._table.names is not None or reading.texts < 2 or reading.settings.header is False:
            return found
        for at in np.flatnonzero(cells["text_a"].str.fullmatch(usual.ANY_TEXT, case=False)):
            row = [column[at] for column in cells.values()]
            if row_of_names([row], reading) is None:
                continue
            if [usual.columns_named(row, role) for role in usual.TEXTS[2]] != [[2], [3]]:
                cause = "a table with another order of columns starts here. Save each as a file."
                raise reading.refusal(cause, lines[at])
            reading.pass_over("the column names on line {}", lines[at])
            found.add(int(at))
        return found

    def _text_faults(self, ids: pd.Series, *texts: pd.Series) -> Iterator[tuple[pd.Series, str]]:
        which = ["the first question", "the second question"] if texts[1:] else ["the question"]
        places = zip(which, self.layout.columns.texts, texts, strict=False)
        named = {f"{name} (column {at + 1})": column for name, at, column in places}
        if texts[1:]:
            yield (texts[0] == "") & (texts[1] == ""), "both questions are blank"
        for name, column in named.items():
            yield column == "", f"{name} is blank"
        encoding = self._table.encoding or "utf-8"
        advice = f"; check {self._reading.settings.option('encoding')}" * bool(self._table.encoding)
        too_long = f"is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
        for name, column in (named | {"the id": ids}).items():
            garbled = column.str.contains(UNDECODABLE, regex=False)
            yield garbled, f"{name} is not valid {encoding}{advice}"
            yield column.str.len() > MAX_TEXT_CHARACTERS, f"{name} {too_long}"


def _strings(cells: Sequence[str]) -> pd.Series:
    try:
        import pyarrow as pa

        return pd.Series(pa.array(cells, pa.large_string()), dtype="str")  # twice pandas' speed
    except ImportError, UnicodeEncodeError:  # a scoring machine, or half of an emoji in JSON
        return pd.Series([cell.encode(errors="replace").decode() for cell in cells], dtype="str")
