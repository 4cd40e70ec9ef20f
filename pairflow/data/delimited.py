"""TSV and CSV: which separator, what quote marks mean, and where a row ends."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from statistics import mode
from typing import IO

from pairflow.data.cell_kinds import Kind, cell_kind, is_category
from pairflow.data.header import names_texts
from pairflow.data.limits import MAX_LINE_CHARACTERS
from pairflow.data.lines import PADDING, numbered_lines
from pairflow.data.table import SAMPLE_ROWS, Reading, Table

_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])')
_FENCE = re.compile(r"```[a-z]*\s*")  # around a table that was copied from a chat
_SHAPED_LINES = 50
# So few questions may all have a comma by chance.
_FEW_ROWS = 5
Lines = Iterator[tuple[int, str]]

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def delimited_table(text: IO[str], head: list[str], reading: Reading) -> Table:
    """By the separator that makes the most regular table of the first lines."""
    given = reading.settings.separator
    applies = given and (reading.binds("separator") or _Dialect(head, given, reading).fit(head))
    dialects = [_Dialect(head, mark, reading) for mark in (applies and given) or "\t,;|"]
    fits = {dialect: dialect.fit(head) for dialect in dialects}
    best, *tied = [dialect for dialect, fit in fits.items() if fit == max(fits.values())]
    if tied and fits[best]:
        raise reading.refusal(
            f"the columns could be separated by {best.separator!r} or by {tied[0].separator!r}. "
            f"Choose one with {reading.settings.option('separator')}."
        )
    rows = best.rows(numbered_lines(text, reading.location), asks=True)
    return Table("tsv" if best.separator == "\t" else "csv", rows, separator=best.separator)


class _Dialect:
    def __init__(self, head: list[str], separator: str, reading: Reading) -> None:
        self.separator, self._reading = separator, reading
        self._csv = csv.reader((), delimiter=separator, skipinitialspace=True, strict=True).dialect
        # None: quote marks are text, except around a cell that could not be written without them.
        self._quoting = reading.settings.quoting
        self._width = 0  # of most lines, unless the user has said what quote marks mean
        if self._quoting is None:
            text, lines = "".join(head), [line for line in head if separator in line]
            plain = [line.count(separator) + 1 for line in lines if '"' not in line]
            self._width = mode(plain or [0 if lines else 1])
            all_quoted = len(_QUOTED_TSV_CELL.findall(text)) >= max(2, 2 * len(lines or head) - 2)
            as_excel = "," in text and not _has_bare(",", text)
            if separator != "\t" or ((all_quoted or as_excel) and not _has_bare('"', text)):
                self._quoting = True

    def fit(self, head: list[str]) -> tuple[float, ...]:
        """How well the lines form a table: greater is better, and empty is not at all."""
        rows = [cells for _, cells in islice(self.rows(enumerate(head)), SAMPLE_ROWS)]
        if not (widths := [len(cells) for cells in rows if len(cells) > 1]):
            return ()
        share = widths.count(width := mode(widths)) / len(rows)
        heads = rows[:30] if self._reading.texts == 1 else [row for row in rows if row[1:]]
        named = [*islice((len(row) > 1 for row in heads if names_texts(row, self._reading)), 1)]
        # Questions hold commas, but hardly ever tabs.
        tabs = self.separator == "\t" and 2 * len(widths) >= len(rows)
        # A list of single questions has a comma in many lines, and must not pass for a table.
        regular = share > (0.5 if width > 2 else 0.9) or len(widths) == len(rows)
        if self._reading.texts == 1 and not self._reading.column:
            has_values = {cell_kind(cell) for cell in rows[-1]} - {Kind.TEXT, Kind.BLANK}
            ends = [row[-1] for row in rows]
            has_intents = is_category(ends) and not any(end.startswith(" ") for end in ends)
            is_table = share == 1 and (rows[_FEW_ROWS:] or (self._reading.faq and has_intents))
            regular &= not named and bool(has_values or is_table)
        return (any(named), tabs, share, width) if any(named) or tabs or regular else ()

    def rows(self, lines: Lines, asks: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not empty. A stray quote mark never swallows the rows after it."""
        separator, quotes_are_text = self.separator, self._quoting is False
        empty = PADDING + separator
        put_back: deque[tuple[int, str]] = deque()
        while item := (put_back.popleft() if put_back else next(lines, None)):
            number, line = item
            if quotes_are_text or '"' not in line:
                if line[0:1] == "`" and _FENCE.fullmatch(line):
                    if asks:
                        self._reading.pass_over("a Markdown fence on line {}", number)
                elif line.strip(empty):
                    yield number, line.rstrip("\n").split(separator)
                continue
            taken = [line]
            cells = self._parse(taken, lines, put_back)
            if cells and len(taken) > 1 and (shape := self._shape_of_rows(taken, cells)):
                # Lines of text alone may as well be one cell, unless they hold tabs.
                if asks and "value" not in "".join(shape) and "\t" not in line:
                    cause = "a quote mark opens here, and encloses lines that look like rows."
                    option = self._reading.settings.option("quoting")
                    raise self._reading.refusal(f"{cause} Settle it with {option}.", number)
                cells = []
            if not cells:
                put_back.extendleft(reversed([*enumerate(taken[1:], number + 1)]))
                cells = self._split_loosely(line.rstrip("\n"))
            if "".join(cells).strip(PADDING):
                yield number, cells

    def _parse(self, taken: list[str], lines: Lines, put_back: deque[tuple[int, str]]) -> list[str]:
        """A row with quoting, or nothing. Each further line that it reads is added to `taken`."""

        def row_lines() -> Iterator[str]:
            yield taken[0]
            size = len(taken[0])
            while size <= MAX_LINE_CHARACTERS and (
                item := (put_back.popleft() if put_back else next(lines, None))
            ):
                taken.append(item[1])
                size += len(item[1])
                yield item[1]

        try:
            cells = next(csv.reader(row_lines(), self._csv))
        except csv.Error:
            return []
        return cells if self._quoting or self._needed_quoting(taken, cells) else []

    def _needed_quoting(self, lines: list[str], cells: list[str]) -> bool:
        """Whether Excel or pandas would have quoted this TSV row, and it is not plain instead."""
        widths = [line.count("\t") + 1 for line in lines]
        if widths[0] == self._width != len(cells) or _has_bare('"', "".join(lines)):
            return False
        if len(lines) > 1:
            return min(widths) < max(2, len(cells))
        return any('"' in cell or "\t" in cell for cell in cells)

    def _shape_of_rows(self, lines: list[str], cells: list[str]) -> tuple[str, ...]:
        """Empty, unless most lines of what parses as one row are alike and as wide as a row."""
        split = [line.split(self.separator) for line in lines[:_SHAPED_LINES] if line.strip()]
        filled = (each for each in split if sum(map(bool, map(str.strip, each))) >= len(each[:2]))
        shapes = [tuple(map(_mark, each[: self._width])) for each in filled]
        shape = mode(shapes or [()])
        is_wide = len(split[0]) >= len(shape) == self._width
        is_wide &= len(cells) <= self._width or "value" in shape
        return shape if is_wide and 2 * shapes.count(shape) >= max(4, len(split)) else ()

    def _split_loosely(self, line: str) -> list[str]:
        """For a line that is not valid CSV: a quote mark that encloses no whole cell is text."""
        if not self._quoting:
            return line.split(self.separator)
        mark, line = re.escape(self.separator), line + self.separator
        cells = re.findall(rf' *+"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}', line)
        return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _mark(cell: str) -> str:
    """Prose has a space after a comma, where most tables have none."""
    is_text = cell_kind(cell.strip(PADDING + '"')) in (Kind.TEXT, Kind.BLANK)
    return " " * cell.startswith(" ") + ("text" if is_text else "value")


def _has_bare(character: str, text: str) -> bool:
    return character in _QUOTED_TSV_CELL.sub("", text)
