"""TSV and CSV: which separator, what quote marks mean, and where a row ends."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pairflow.data.column_names import names_two_texts
from pairflow.data.limits import MAX_LINE_CHARACTERS
from pairflow.data.lines import PADDING
from pairflow.data.table import SAMPLE_ROWS, Row
from pairflow.errors import InputError

SEPARATORS = ("\t", ",", ";", "|")
_QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])')
Lines = Iterator[tuple[int, str]]

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoting: bool | None
    """None: quote marks are text, except around a cell that could not be written without them."""
    plain_width: int | None = None
    """The number of cells in the rows that have no quote marks."""


def choose_dialect(
    head: list[str], location: str, separators: tuple[str, ...], quoting: bool | None
) -> Dialect:
    """The dialect that makes the most regular table of the first lines."""
    dialects = [
        _tsv_dialect(head)
        if mark == "\t" and quoting is None
        else Dialect(mark, quoting is not False)
        for mark in separators
    ]
    ranked = sorted(((_fit(head, each), each) for each in dialects), key=lambda item: item[0])
    fit, best = ranked[-1]
    if len(ranked) > 1 and any(fit) and ranked[-2][0] == fit:
        raise InputError(
            f"{location}: the columns could be separated by {ranked[-2][1].separator!r} or by "
            f"{best.separator!r}. Choose one with --separator."
        )
    return best if any(fit) else dialects[0]


def delimited_rows(lines: Lines, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty. A stray quote mark never swallows the rows after it."""
    separator, quotes_are_text = dialect.separator, dialect.quoting is False
    empty = PADDING + separator
    put_back: deque[tuple[int, str]] = deque()
    while item := (put_back.popleft() if put_back else next(lines, None)):
        number, line = item
        if quotes_are_text or '"' not in line:
            if line.strip(empty):
                yield number, line.rstrip("\n").split(separator)
            continue
        cells = _quoted_row(line, lines, put_back, dialect)
        if "".join(cells).strip(PADDING):
            yield number, cells


def _quoted_row(
    line: str, lines: Lines, put_back: deque[tuple[int, str]], dialect: Dialect
) -> list[str]:
    borrowed: list[tuple[int, str]] = []

    def row_lines() -> Iterator[str]:
        yield line
        size = len(line)
        while size <= MAX_LINE_CHARACTERS and (
            item := (put_back.popleft() if put_back else next(lines, None))
        ):
            borrowed.append(item)
            size += len(item[1])
            yield item[1]

    try:
        cells = next(
            csv.reader(row_lines(), delimiter=dialect.separator, skipinitialspace=True, strict=True)
        )
        if dialect.quoting or _needed_quoting(
            [line, *(text for _, text in borrowed)], cells, dialect.plain_width
        ):
            return cells
    except csv.Error:
        pass
    put_back.extendleft(reversed(borrowed))
    line = line.rstrip("\n")
    return _split_loosely(line, dialect.separator) if dialect.quoting else line.split("\t")


def _split_loosely(line: str, separator: str) -> list[str]:
    """Splits a line that is not valid CSV: a quote mark that encloses no whole cell is text."""
    mark = re.escape(separator)
    cell = re.compile(rf' *+"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}')
    return [quoted.replace('""', '"') or bare for quoted, bare in cell.findall(line + separator)]


def _needed_quoting(lines: list[str], cells: list[str], plain_width: int | None) -> bool:
    """Whether Excel or pandas would have quoted this TSV row, and it is not plain rows instead."""
    widths = [line.count("\t") + 1 for line in lines if line.strip()]
    if widths[0] == plain_width != len(cells) or _has_bare('"', "".join(lines)):
        return False
    if len(lines) > 1:
        return min(widths) < len(cells) or len(widths) < len(lines)
    return any('"' in cell or "\t" in cell for cell in cells)


def _has_bare(character: str, text: str) -> bool:
    return character in _QUOTED_TSV_CELL.sub("", text)


def _tsv_dialect(head: list[str]) -> Dialect:
    text = "".join(head)
    quoted = _QUOTED_TSV_CELL.findall(text)
    rows = sum(1 for line in head if line.strip(PADDING))
    quotes_every_text = len(quoted) >= max(2, 2 * rows - 2)
    quotes_commas = "," in text and not _has_bare(",", text)  # as Excel does
    if (quotes_every_text or quotes_commas) and not _has_bare('"', text):
        return Dialect("\t", quoting=True)
    widths = Counter(line.count("\t") + 1 for line in head if "\t" in line and '"' not in line)
    return Dialect("\t", None, max(widths, key=widths.__getitem__, default=None))


def _fit(head: list[str], dialect: Dialect) -> tuple[bool, bool, float, int]:
    """How well the lines form a table, best last when sorted."""
    rows: list[Row] = list(islice(delimited_rows(enumerate(head), dialect), SAMPLE_ROWS))
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    if not widths:
        return False, False, 0, 0
    width, count = widths.most_common(1)[0]
    named = any(names_two_texts(list(cells)) for _, cells in rows[:30])
    # Questions hold commas, but hardly ever tabs.
    tabs = dialect.separator == "\t" and 2 * widths.total() >= len(rows)
    # A list of single questions has a comma in many lines, and must not pass for pairs.
    needed = 0.5 if width > 2 else 0.9
    if not (named or tabs or count > needed * len(rows) or widths.total() == len(rows)):
        return False, False, 0, 0
    return named, tabs, count / len(rows), width
