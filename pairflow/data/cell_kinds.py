"""What a cell or a column looks like, for files whose column names say nothing."""

import re
from collections import Counter
from enum import Enum, auto

from pairflow.data.labels import usual_label

_NUMBER = re.compile(r"[-+]?\d[\d.,:/\- ]*")  # dates and times too
_CODE = re.compile(r"(?=\D*\d)[\w\-.:/#=+@]+", re.ASCII)


class Kind(Enum):
    BLANK = auto()
    LABEL = auto()
    NUMBER = auto()
    CODE = auto()
    TEXT = auto()


def cell_kind(cell: str) -> Kind:
    if not cell:
        return Kind.BLANK
    if usual_label(cell) is not None:
        return Kind.LABEL
    if _NUMBER.fullmatch(cell):
        return Kind.NUMBER
    return Kind.CODE if _CODE.fullmatch(cell) else Kind.TEXT


def column_kind(cells: list[str]) -> Kind:
    """The kind of most cells. A few bad labels or numeric questions do not change it."""
    counts = Counter(cell_kind(cell) for cell in cells if cell)
    if not counts:
        return Kind.BLANK
    if 2 * counts[Kind.TEXT] >= counts.total():
        return Kind.TEXT
    counting_up = counts[Kind.NUMBER] and len(set(cells)) == len(cells)  # ids begin 0, 1, 2
    if 2 * counts[Kind.LABEL] > counts.total() and not counting_up:
        return Kind.LABEL
    return Kind.CODE if counts[Kind.CODE] else Kind.NUMBER


def has_few_values(cells: list[str]) -> bool:
    """Whether the column is a category, such as labels in unusual words."""
    distinct = len(set(cells))
    return distinct <= 10 and 2 * distinct <= len(cells)
