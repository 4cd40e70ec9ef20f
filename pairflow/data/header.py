"""Finds where the data starts: below title rows, and below a header if there is one."""

import re
from collections import Counter
from dataclasses import dataclass

from pairflow.data import column_names as usual
from pairflow.data.cell_kinds import Kind, cell_kind, column_kind
from pairflow.data.column_names import columns_named, name_key, names_two_texts
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

_MAX_TITLE_ROWS = 30
_VALUES = {Kind.LABEL, Kind.NUMBER}
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_.]*")
_QUESTION = re.compile(r"怎么|怎样|如何|什么|多少|哪|[吗呢。？]|\w \w+ \w+ \w")
_DESCRIPTION = re.compile(
    r"是否\w{1,4}|\w{0,4}(?:问题|问句|问法|内容|标题|文本|标签|标注|结果|判定)"
    r"|(?:\w+[ _])?(?:question|query|text|sentence|title|label|verdict)",
    re.IGNORECASE,
)

Sample = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Start:
    title_rows: int
    has_header: bool


def find_start(sample: Sample, location: str, settings: ReadSettings, labelled: bool) -> Start:
    rows = [cells for _, cells in sample]
    told = settings.binds("header", labelled=labelled)
    if not (told and settings.header is False):
        for index, cells in enumerate(rows[:_MAX_TITLE_ROWS]):
            if _names_the_texts(cells, settings):
                _refuse_data_above(sample, index, location)
                return Start(index, has_header=True)
    titles = _count_titles(rows)
    if told:
        return Start(titles, bool(settings.header))
    has_header = _is_header(rows[titles], rows[titles + 1 :])
    if settings.header is not None and not _has_values(rows[titles]):
        has_header = has_header or settings.header
    if has_header is None:
        line = sample[titles][0]
        raise InputError(
            f"{location}, line {line} could be column names or a pair. "
            "Say which with --header or --no-header."
        )
    return Start(titles, has_header)


def usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths, key=lambda width: widths[width], default=1)


def _names_id_or_label(cells: list[str]) -> bool:
    names = [cell for cell in cells if cell_kind(cell) is not Kind.LABEL]  # "no", "match"
    return bool(columns_named(names, usual.ID + usual.LABEL))


def _has_values(cells: list[str]) -> bool:
    """Whether a cell is a number or label, other than one that also names a column."""
    return any(
        cell_kind(cell) in _VALUES and not columns_named([cell], usual.ID + usual.LABEL)
        for cell in cells
    )


def _names_the_texts(cells: list[str], settings: ReadSettings) -> bool:
    given = {name_key(name) for name in settings.text_columns or () if not name.strip().isdecimal()}
    if given and given <= set(map(name_key, cells)):
        return True
    return names_two_texts(cells) and (_names_id_or_label(cells) or not _has_values(cells))


def _refuse_data_above(sample: Sample, header: int, location: str) -> None:
    shapes = [[cell_kind(cell) in _VALUES for cell in cells] for _, cells in sample[: header + 2]]
    for (line, cells), shape in zip(sample[:header], shapes, strict=False):
        if any(shape) and shape == shapes[-1] and len(shape) > 2 and all(cells):
            raise InputError(
                f"{location}, line {line}: a pair comes before the column names on line "
                f"{sample[header][0]}. Move the names to the top, or give --no-header."
            )


def _count_titles(rows: list[list[str]]) -> int:
    """A title has one cell of text. In a table of two columns, so has a pair with a blank."""
    width = usual_width(rows)
    count = 0
    for cells in rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)]:
        filled = [cell for cell in cells if cell]
        lone_text = len(filled) == 1 and cell_kind(filled[0]) is Kind.TEXT
        if not (lone_text and width > 1 and (width > 2 or len(cells) == 1)):
            break
        count += 1
    return count


def _is_header(first: list[str], below: list[list[str]]) -> bool | None:
    """For a row that does not name the texts in a usual way. None if it could be either."""
    filled = [cell for cell in first if cell]
    if len(filled) > 1 and filled == [str(number) for number in range(len(filled))]:
        return True  # pandas' names for columns that have none
    if _names_id_or_label(first) and not _has_values(first):
        return True
    if any(cell_kind(cell) in _VALUES or _QUESTION.search(cell) for cell in first):
        return False
    kinds = [
        column_kind([cells[index] for cells in below if index < len(cells)])
        for index in range(len(first))
    ]
    misfits = sum(
        cell_kind(cell) is Kind.TEXT and kind in _VALUES | {Kind.CODE}
        for cell, kind in zip(first, kinds, strict=True)
    )
    texts = [cell for cell, kind in zip(first, kinds, strict=True) if kind is Kind.TEXT]
    numbered = _are_numbered(texts) and not any(_are_numbered(cells) for cells in below)
    described = _are_descriptions(texts) and not any(map(_are_descriptions, below))
    identifiers = (
        len(texts) > 1
        and all(map(_IDENTIFIER.fullmatch, filled))
        and not any(all(map(_IDENTIFIER.fullmatch, cells)) for cells in below)
    )
    signs = misfits + (numbered or described) + identifiers
    if signs == 1 and misfits and any(map(_DESCRIPTION.fullmatch, filled)):
        return True
    return None if signs == 1 else signs > 1


def _are_descriptions(cells: list[str]) -> bool:
    return sum(bool(_DESCRIPTION.fullmatch(cell)) for cell in cells) > 1


def _are_numbered(cells: list[str]) -> bool:
    """As in 咨询A and 咨询B."""
    keys = set(map(name_key, cells))
    return any(
        key.endswith(one) and key[:-1] + two in keys
        for key in keys
        for one, two in ("12", "ab", "一二", "甲乙")
    )
