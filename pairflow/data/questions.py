"""Files of single questions: one on each line, or a column of a table."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from pairflow.data.cell_kinds import Kind, column_kind
from pairflow.data.column_names import ID, columns_named, name_key
from pairflow.data.formats import open_rows
from pairflow.data.header import usual_width
from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.data.lines import PADDING, UNDECODABLE
from pairflow.data.table import Row, sample_rows
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

_QUESTION = [
    re.compile("questions?|query|问题|問題|问句|問句|(?:用户|客户|标准)(?:问题?|提问)|標準問題?"),
    re.compile("q|text|sentence|utterance|title|content|句子|文本|问法|标题|内容|提问"),
]
_DEFAULTS = ReadSettings()
# So few lines may all have a comma by chance.
_FEW_ROWS = 5
_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")


def read_questions(
    location: str, column: str | None = None, settings: ReadSettings = _DEFAULTS
) -> pd.DataFrame:
    """id, question and error, a row for each of the file's. `column` is a name or a number."""
    with open_rows(location, settings, labelled=False) as table:
        sample, rows = sample_rows(table.rows)
        cells = [row for _, row in sample]
        names = table.names or []
        if cells and not names and _is_header(cells[0], column):
            names, cells = cells[0], cells[1:]
            rows = (row for row in rows if row[0] != sample[0][0])
        if not cells:
            raise InputError(f"{location} holds no questions. Check that the export finished.")
        width = len(names) or usual_width(cells)
        columns = [[row[i] for row in cells if i < len(row)] for i in range(width)]
        kinds = [column_kind(each) for each in columns]
        only_text = not names and set(kinds) <= {Kind.TEXT, Kind.BLANK}
        is_regular = len(cells) > _FEW_ROWS and all(len(row) == width for row in cells)
        is_list = width == 1 or (only_text and table.format == "csv" and not is_regular)
        if table.separator and is_list and column is None:
            return _frame(_whole_lines(rows, table.separator))
        question = _find_question(location, names, kinds, column)
        unnamed_ids = [0] if not names and question and kinds[0] is not Kind.TEXT else []
        ids = columns_named(names, ID) or unnamed_ids
        widest = width if table.separator else None
        return _frame(_cells(rows, question, ids[0] if ids else None, widest))


def frame_of_questions(questions: Iterable[str]) -> pd.DataFrame:
    """Questions that are given in Python, in the form that `read_questions` returns."""
    return _frame((None, "" if pd.isna(text) else str(text), None) for text in questions)


_Found = tuple[str | None, str, str | None]
"""A row's id, its question, and what is wrong with it."""


def _is_header(cells: list[str], column: str | None) -> bool:
    is_given = column and not column.isdecimal() and name_key(column) in map(name_key, cells)
    return bool(is_given or columns_named(cells, _QUESTION + ID))


def _find_question(location: str, names: list[str], kinds: list[Kind], column: str | None) -> int:
    if column is None:
        texts = [index for index, kind in enumerate(kinds) if kind is Kind.TEXT]
        found = columns_named(names, _QUESTION) or texts
        cause = "it is not clear which column holds the questions"
    else:
        found = [index for index, name in enumerate(names) if name_key(name) == name_key(column)]
        found = found or [index for index in range(len(kinds)) if str(index + 1) == column]
        cause = f"there is not exactly one column {column!r}"
    if len(found) != 1:
        listed = ", ".join(f"{number} {name[:20]!r}" for number, name in enumerate(names[:20], 1))
        raise InputError(
            f"{location}: {cause}. Give its name or number with --column (for an FAQ, "
            f"--faq-column). The columns are: {listed or f'1 to {len(kinds)}, with no names'}."
        )
    return found[0]


def _whole_lines(rows: Iterator[Row], separator: str) -> Iterator[_Found]:
    """In a plain list, a comma is part of the question."""
    for _, cells in rows:
        yield (None, "", cells) if isinstance(cells, str) else (None, separator.join(cells), None)


def _cells(
    rows: Iterator[Row], question: int, id_column: int | None, widest: int | None
) -> Iterator[_Found]:
    for _, cells in rows:
        if isinstance(cells, str):
            yield None, "", cells
            continue
        slipped = widest and "".join(cells[widest:]).strip(PADDING)
        by_column: dict[int | None, str] = dict(enumerate(cells))
        fault = f"expected {widest} columns, found {len(cells)}" if slipped else None
        yield by_column.get(id_column), by_column.get(question, ""), fault


def _frame(found: Iterable[_Found]) -> pd.DataFrame:
    rows = []
    for number, (given_id, cell, fault) in enumerate(found, 1):
        row_id, text = (
            _HALF_AN_EMOJI.sub("?", each).strip(PADDING)
            for each in (str(number) if given_id is None else given_id, cell)
        )
        if UNDECODABLE in text:
            fault = "the question has damaged bytes; check --encoding"
        elif len(text) > MAX_TEXT_CHARACTERS:
            fault = f"the question is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
        rows.append((row_id, text[:MAX_TEXT_CHARACTERS], fault))
    return pd.DataFrame(rows, columns=["id", "question", "error"], dtype="str")
