"""What a cell or a column looks like, for tables whose column names say nothing."""

import re
from collections import Counter
from enum import Enum

from pairflow.data.labels import usual_label

_NUMBER = re.compile(r"[-+]?\d[\d.,:/\- ]*")  # dates and times too
_CODE = re.compile(r"(?=\D*\d)[\w\-.:/#=+@]+", re.ASCII)
_ASIDE = re.compile(r"(?<=\w)\s*[(（].*[)）]$")
_SENTENCE = re.compile(
    r"怎|如何|什[么麼]|为何|多[少久]|可以|[哪吗嗎呢吧啊啥咋我你您了没沒不，。？！…,?!]|\w\.$"
    r"|[^\x00-\x7f]{13}|(?:\S+ ){5}|(?i:\b(?:how|why|when|where|is|can|i|my|me|you)\b)"
)


class Kind(Enum):
    BLANK, LABEL, NUMBER, CODE, TEXT = range(5)


def cell_kind(cell: str) -> Kind:
    if not cell:
        return Kind.BLANK
    if len(cell) < 20 and usual_label(cell) is not None:
        return Kind.LABEL
    if _NUMBER.fullmatch(cell):
        return Kind.NUMBER
    return Kind.CODE if _CODE.fullmatch(cell) else Kind.TEXT


def column_kind(cells: list[str]) -> Kind:
    """The kind of most cells. A few bad labels or numeric questions do not change it."""
    counts = Counter(cell_kind(cell) for cell in cells if cell)
    if not counts:
        return Kind.BLANK
    if 2 * counts[Kind.TEXT] >= counts.total() and counts[Kind.TEXT] > counts[Kind.LABEL]:
        return Kind.TEXT
    counting_up = counts[Kind.NUMBER] and len(set(cells)) == len(cells)  # ids begin 0, 1, 2
    if 2 * counts[Kind.LABEL] >= counts.total() and not counting_up:
        return Kind.LABEL
    return Kind.CODE if counts[Kind.CODE] else Kind.NUMBER


def fits(cell: Kind, column: Kind) -> bool:
    """Whether both are text or both are values. Anything fits a blank."""
    return Kind.BLANK in (cell, column) or (cell is Kind.TEXT) == (column is Kind.TEXT)


def is_sentence(cell: str) -> bool:
    """Whether the cell reads as something said, and so names neither a column nor a category."""
    return bool(_SENTENCE.search(_ASIDE.sub("", cell[:200])))


def is_category(cells: list[str]) -> bool:
    """Whether a column holds only a few short values, such as channels or unusual labels."""
    filled = [cell for cell in cells if cell]
    values = set(filled)
    few = len(values) < len(filled) and len(values) <= max(3, len(filled) / 2)
    short = [v for v in values if len(v) <= 4 or (v.count(" ") < 2 and not is_sentence(v))]
    return few and 2 * len(short) >= len(values)
