"""The one reader of pair files: batches of rows, of which none is dropped."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import itemgetter

import pandas as pd
import pyarrow as pa

from pairflow.data.formats import open_rows
from pairflow.data.labels import LABEL_DTYPES, LabelKind, LabelParser, usual_label
from pairflow.data.layout import Layout, find_layout
from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.data.lines import PADDING, UNDECODABLE
from pairflow.data.table import Row
from pairflow.settings.reading import ReadSettings

BATCH_ROWS = 20_000
BATCH_CHARACTERS = 4_000_000

_DEFAULTS = ReadSettings()


@contextmanager
def open_pairs(
    location: str, settings: ReadSettings = _DEFAULTS, *, labelled: bool, kind: LabelKind = "binary"
) -> Iterator["PairBatches"]:
    """Opens a pair file. Labels are required and parsed only if it is `labelled`."""
    with open_rows(location, settings, labelled=labelled) as table:
        settings = _DEFAULTS if table.is_review else settings
        layout, rows = find_layout(table, location, settings, labelled=labelled, kind=kind)
        if table.is_review and labelled and (label := layout.columns.label) is not None:
            rows = (row for row in rows if "".join(row[1][label : label + 1]).strip(PADDING))
        labels = LabelParser(location, kind, settings.positive_label) if labelled else None
        yield PairBatches(layout, rows, labels, table.expected_rows)


@dataclass
class PairBatches:
    """Yields DataFrames with the columns id, text_a, text_b, label, line and error."""

    layout: Layout
    _rows: Iterator[Row]
    _labels: LabelParser | None
    _expected_rows: Callable[[int], int] | None
    _rows_read: int = 0
    passed_over: list[str] = field(default_factory=list)
    """What gave no row, in phrases without user text. Complete once the batches are read."""

    def rows_left(self, done: int) -> int | None:
        """An estimate for progress, which improves as reading goes on. None for a workbook."""
        return self._expected_rows(self._rows_read) - done if self._expected_rows else None

    def __iter__(self) -> Iterator[pd.DataFrame]:
        columns, width = self.layout.columns, self.layout.width
        # An absent column picks a blank cell, which is appended to each row.
        pick = itemgetter(
            *(-1 if index is None else index for index in (columns.id, columns.label)),
            columns.text_a,
            columns.text_b,
        )
        first_name = self._first_text_name()
        if self.layout.title_rows:
            self.passed_over.append(f"{self.layout.title_rows} title rows at the top")
        lines: list[int] = []
        picked: list[tuple[str, ...]] = []
        faults: dict[int, str] = {}
        size = 0
        for line, cells in self._rows:
            if isinstance(cells, str) or len(cells) != width:
                cells, fault = self._fit_to_width(cells)
                if fault:
                    faults[len(lines)] = fault
            if cells[columns.text_a] == first_name and self._is_header_again(cells):
                faults.pop(len(lines), None)
                self.passed_over.append(f"the column names again on line {line}")
                continue
            cells.append("")
            row = pick(cells)
            lines.append(line)
            picked.append(row)
            size += len(row[0]) + len(row[1]) + len(row[2]) + len(row[3])
            if len(lines) == BATCH_ROWS or size > BATCH_CHARACTERS:
                yield self._frame(lines, picked, faults)
                lines, picked, faults, size = [], [], {}, 0
        if lines:
            yield self._frame(lines, picked, faults)

    def _first_text_name(self) -> str | None:
        if self.layout.format in ("csv", "tsv", "xlsx"):
            return dict(enumerate(self.layout.names)).get(self.layout.columns.text_a)
        return None

    def _is_header_again(self, cells: list[str]) -> bool:
        """As in exports that were joined end to end."""
        names = self.layout.names
        return [cell.strip(PADDING) for cell in cells[: len(names)]] == names

    def _fit_to_width(self, cells: list[str] | str) -> tuple[list[str], str | None]:
        """Pads or trims a row, and says so if its cells may have slipped into the wrong columns."""
        width, columns = self.layout.width, self.layout.columns
        if isinstance(cells, str):
            return [""] * width, cells
        fitted = (cells + [""] * width)[:width]
        if self.layout.format == "xlsx":
            return fitted, None
        last_text = max(columns.text_a, columns.text_b)
        if len(cells) > width:
            last_fits = last_text == width - 1 or usual_label(fitted[-1]) is not None
            slipped = "".join(cells[width:]).strip(PADDING) or (fitted[-1] and not last_fits)
            hint = "; a text that holds the separator needs quote marks around it"
        else:
            label_moved_up = len(cells) == last_text + 1 and usual_label(cells[-1]) is not None
            slipped, hint = len(cells) <= last_text or label_moved_up, ""
        return fitted, f"expected {width} columns, found {len(cells)}{hint}" if slipped else None

    def _frame(
        self, lines: list[int], picked: list[tuple[str, ...]], faults: dict[int, str]
    ) -> pd.DataFrame:
        ids, labels, text_a, text_b = (
            _strings(list(map(itemgetter(index), picked))) for index in range(4)
        )
        if self.layout.columns.id is None:
            ids = (pd.Series(range(len(lines))) + self._rows_read + 1).astype("str")
        self._rows_read += len(lines)

        error = pd.Series(pa.nulls(len(lines), pa.large_string()), dtype="str")
        if faults:
            error.iloc[list(faults)] = list(faults.values())
        for wrong, reason in self._text_faults(ids, text_a, text_b):
            if wrong.any():
                error = error.mask(wrong & error.isna(), reason)

        label = pd.Series(pd.NA, index=ids.index, dtype="Int8")
        if self._labels:
            label = pd.Series(
                self._labels.parse(labels.tolist()), dtype=LABEL_DTYPES[self._labels.kind]
            )
            unknown = labels[label.isna() & error.isna()]
            error[unknown.index] = [self._labels.fault(cell) for cell in unknown]
        texts = {"id": ids, "text_a": text_a, "text_b": text_b}
        return pd.DataFrame(
            {name: _cut(column) for name, column in texts.items()}
            | {"label": label, "line": lines, "error": error}
        )

    def _text_faults(
        self, ids: pd.Series, text_a: pd.Series, text_b: pd.Series
    ) -> Iterator[tuple[pd.Series, str]]:
        first = f"the first question (column {self.layout.columns.text_a + 1})"
        second = f"the second question (column {self.layout.columns.text_b + 1})"
        yield (text_a == "") & (text_b == ""), "both questions are blank"
        yield text_a == "", f"{first} is blank"
        yield text_b == "", f"{second} is blank"
        for name, column in ((first, text_a), (second, text_b), ("the id", ids)):
            yield (
                column.str.contains(UNDECODABLE),
                f"{name} is not valid {self.layout.encoding or 'utf-8'}; check --encoding",
            )
            yield (
                column.str.len() > MAX_TEXT_CHARACTERS,
                f"{name} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters",
            )


def _strings(cells: Sequence[str]) -> pd.Series:
    try:
        array = pa.array(cells, pa.large_string())
    except UnicodeEncodeError:  # JSON can spell half of an emoji
        array = pa.array([cell.encode(errors="replace") for cell in cells], pa.large_string())
    return pd.Series(array, dtype="str").str.strip(PADDING)


def _cut(column: pd.Series) -> pd.Series:
    too_long = column.str.len().max() > MAX_TEXT_CHARACTERS
    return column.str.slice(0, MAX_TEXT_CHARACTERS) if too_long else column
