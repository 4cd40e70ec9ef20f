"""Finds where the data starts: below title rows, and below a header if there is one."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from statistics import mode
from typing import NamedTuple

from pairflow.data import column_names as usual
from pairflow.data.cell_kinds import Kind, cell_kind, column_kind, fits, is_sentence
from pairflow.data.column_names import columns_named, name_key
from pairflow.data.limits import MAX_COLUMNS
from pairflow.data.table import Reading, Row, sample_rows

_TYPED_ROWS = 200
_SHORTEST_PAIR = 10
_ID_OR_LABEL = usual.ID + usual.LABEL


class Body(NamedTuple):
    titles: int
    names: list[str]
    """Empty if the table has no header."""
    cells: list[list[str]]
    """The first cells of each column."""
    rows: Iterator[Row]


def find_body(
    rows: Iterator[Row],
    reading: Reading,
    names: list[str] | None = None,
    known: Sequence[str] = (),
    place: str = "",
) -> Body:
    """`names` are those that the format keeps apart, and `known` those of an earlier sheet."""
    lines, sample, rows = sample_rows(rows)
    widths = [len(cells) for cells in sample if len(cells) > 1] or [min(len(sample), 1)]
    width = len(names or ()) or mode(widths)
    if width > MAX_COLUMNS:
        raise reading.refusal(f"it is past the limit of {MAX_COLUMNS:,} columns. Check its lines.")
    if names is not None or width < reading.texts:
        return Body(0, names or [], _by_column(sample, width), rows)

    said = None if known else reading.settings.header
    told = said is not None and reading.binds("header")
    header = None if told and not said else row_of_names(sample, reading, known)
    width = width if header is None else len(sample[header])
    below = sample[(header or 0) + 1 :][:_TYPED_ROWS]
    kinds = list(map(column_kind, _by_column(below, width)))
    start, last = 0, len(sample) - 1 if header is None else header
    while start < last and _is_title(sample[start], kinds, header is not None):
        start += 1
    while start != header:  # a row that no name explains
        is_header = _is_header(sample[start], sample[start + 1 :], kinds)
        if (told and header is None) or is_header is None:
            is_header = said
        if is_header is None:
            option = reading.settings.option("header")
            cause = f"this row could be a heading or data. Say which with {option}."
            raise reading.refusal(cause, lines[start], f"It holds {str(sample[start])[:80]}.")
        if not is_header:
            break
        start, header = (start, start) if header is None else (start + 1, header)
    for line in lines[:start]:
        reading.pass_over("a title on line {}" + place, line)
    names = [] if header is None else sample.pop(header)
    # Data above the names is read, and the names are passed over as if they were repeated.
    if skipped := start + (header == start):
        rows = dropwhile(lambda row: row[0] <= lines[skipped - 1], rows)
    return Body(start, names, _by_column(sample[start:], len(names) or width), rows)


def _by_column(rows: list[list[str]], width: int) -> list[list[str]]:
    whole = [cells for cells in rows if len(cells) == width] or rows
    return [[cells[i] if i < len(cells) else "" for cells in whole] for i in range(width)]


def row_of_names(rows: list[list[str]], reading: Reading, known: Sequence[str] = ()) -> int | None:
    """The first row that names the texts."""
    spoken = next((at for at, cells in enumerate(rows) if is_sentence("".join(cells))), len(rows))
    for index, cells in enumerate(rows):
        # Below questions, a lone word such as "content" is one more.
        is_listed = len(cells) == 1 and index > spoken
        is_named = cells == known or (not is_listed and names_texts(cells, reading))
        if is_named and (columns_named(cells, usual.ID[:2]) or not _has_value(cells)):
            return index
    return None


def names_texts(cells: list[str], reading: Reading) -> bool:
    """By the names that were given, or the usual ones."""
    given = {name_key(name) for name in reading.text_columns if not name.strip().isdecimal()}
    if given and given <= set(map(name_key, cells)):
        return True
    if reading.faq and columns_named(cells, usual.IN_FAQ if cells[1:] else usual.STANDARD):
        return True
    return all(columns_named(cells, role) for role in usual.TEXTS[reading.texts])


def _has_value(cells: list[str]) -> bool:
    """Whether a cell is a number or a label, other than one that also names a column."""
    values = [cell for cell in cells if cell_kind(cell) in (Kind.LABEL, Kind.NUMBER)]
    return not all(columns_named([cell], _ID_OR_LABEL) for cell in values)


def _is_title(cells: list[str], kinds: list[Kind], above_names: bool) -> bool:
    """Whether the row is not shaped like the data."""
    filled = [cell for cell in cells if cell]
    fitting = sum(map(fits, map(cell_kind, cells), kinds, strict=False)) - cells[
        : len(kinds)
    ].count("")
    if len(filled) > 1:
        return 2 * fitting <= len(filled) and (above_names or 2 * len(filled) <= len(kinds))
    # A sentence or a value in its own column is a row with blanks.
    in_place = fitting and not above_names and len(cells) >= len(kinds)
    is_data = in_place and (cell_kind(filled[0]) is not Kind.TEXT or is_sentence(filled[0]))
    return len(kinds) > 1 and not is_data


def _is_header(first: list[str], below: list[list[str]], kinds: list[Kind]) -> bool | None:
    """For a row that does not name the texts in a usual way. None if it could be either."""
    filled = [cell for cell in first if cell]
    if len(filled) > 1 and filled == [str(number) for number in range(len(filled))]:
        return True  # pandas' names for columns that have none
    others = (zip(first, cells, strict=False) for cells in below if cells != first)
    if _has_value(first) or any(own and own == other for row in others for own, other in row):
        return False
    placed = [(cell, cell_kind(cell), kind) for cell, kind in zip(first, kinds, strict=False)]
    over_values = [cell for cell, own, kind in placed if own is Kind.TEXT and not fits(own, kind)]
    if len(over_values) > 1 or columns_named(over_values, _ID_OR_LABEL + usual.DESCRIPTION):
        return True
    codes = [fits(own, kind) for _, own, kind in placed if own is Kind.CODE]
    if codes and all(codes) and not over_values:
        return False
    # Two Chinese names are seldom so long and so alike as the texts of a short pair.
    chinese = [[letter for letter in cell if not letter.isascii()] for cell in filled]
    is_pair = len(filled) == 2 and len({*chinese[0]} & {*chinese[1]}) > 1
    is_pair = is_pair and sum(map(len, chinese)) >= _SHORTEST_PAIR
    is_said = any(map(is_sentence, filled)) or len(filled) == 1 or is_pair
    names = usual.ID[:1] if is_said else usual.ID[:1] + usual.FIRST_TEXT + usual.SECOND_TEXT
    if columns_named(filled, names):
        return True
    return False if is_said and not columns_named(filled, usual.DESCRIPTION) else None
