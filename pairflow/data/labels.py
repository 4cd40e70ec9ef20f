"""Reading labels: yes or no in their usual spellings, grades, and classes."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Literal

from pairflow.errors import InputError

LabelKind = Literal["binary", "grade", "class"]
LABEL_DTYPES = {"binary": "Int8", "grade": "Float64", "class": "str"}
BAD_LABEL = "the label"
"""How every error about a label begins."""

_LONGEST_CLASS = 100
_SAME = (
    "1 true t yes y same similar match matched duplicate dup paraphrase positive pos equivalent "
    "relevant correct right 相关 相關 正确 正確 "
    "是 是的 对 對 真 正 正例 相似 相同 匹配 同义 同義 重复 重複 一致 √ ✓ ✔"
)
_DIFFERENT = (
    "0 -1 false f no n different dissimilar mismatch nomatch unmatched notsame notsimilar notmatch "
    "notduplicate nonduplicate notparaphrase negative neg notequivalent "
    "irrelevant notrelevant incorrect wrong 不相关 不相關 错误 錯誤 "
    "否 不是 错 錯 假 负 负例 不相似 不同 不相同 不匹配 不同义 不同義 不重复 不重複 不一致 × ✗ ✘"
)
_MEANINGS = dict.fromkeys(_SAME.split(), 1) | dict.fromkeys(_DIFFERENT.split(), 0)


class LabelError(InputError):
    """The pairs can be read, but their labels cannot."""


class NoLabelsError(LabelError):
    """The file has no label column."""


def usual_label(cell: str) -> int | None:
    return _MEANINGS.get(_spelling(cell))


def is_spelled(cell: str, label: str) -> bool:
    return _spelling(cell) == _spelling(label)


def class_key(cell: str) -> str:
    """The same for spellings that differ in case, width, trailing zeros or a full stop."""
    return _fold(cell) if (number := _number(cell)) is None else f"{number + 0:.15g}"


def _spelling(cell: str) -> str:
    key = class_key(cell)
    return key if _number(cell) is not None else key.translate(dict.fromkeys(b" _-"))


def _fold(cell: str) -> str:
    text = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", cell[:_LONGEST_CLASS])))
    return text.casefold().strip("'\" ").rstrip(".。").replace("−", "-")


def _number(cell: str) -> float | None:
    try:
        number = float(_fold(cell).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _grade(cell: str) -> float | None:
    if (text := _fold(cell)).endswith("%") and (share := _number(text[:-1])) is not None:
        return share / 100  # as a spreadsheet holds the cell that it shows as a percentage
    return _number(cell)


def _class(cell: str) -> str | None:
    return cell if 0 < len(cell) <= _LONGEST_CLASS else None


class LabelParser:
    """Parses the labels of one file, batch by batch."""

    def __init__(self, location: str, kind: LabelKind, positive_label: str | None) -> None:
        self.kind = kind
        self._location = location
        self._positive = positive_label
        self._has_zero = False
        self._took_minus_one = False

    def parse(self, cells: Sequence[str]) -> list[object]:
        """None for each cell that is no label of this kind."""
        distinct = set(cells)
        meanings: Mapping[str, object]
        if self.kind != "binary":
            meanings = {
                cell: (_grade if self.kind == "grade" else _class)(cell) for cell in distinct
            }
        elif self._positive is None:
            meanings = self._usual_meanings(distinct)
        else:
            meanings = {cell: _against(cell, self._positive) for cell in distinct}
        return [meanings[cell] for cell in cells]

    def fault(self, cell: str) -> str:
        """Why the cell was not parsed."""
        cause = {
            "binary": "means neither same (1) nor different (0)",
            "grade": "is not a number",
            "class": f"is longer than the limit of {_LONGEST_CLASS} characters",
        }[self.kind]
        return f"{BAD_LABEL} {cause}" if cell else f"{BAD_LABEL} is blank"

    def _usual_meanings(self, cells: set[str]) -> dict[str, int | None]:
        """-1 means "different" beside 1 alone. Beside 0 it usually marks a row with no label."""
        meanings = {cell: usual_label(cell) for cell in cells}
        minus_ones = [cell for cell in cells if is_spelled(cell, "-1")]
        self._has_zero |= any(meanings[cell] == 0 for cell in cells.difference(minus_ones))
        if not self._has_zero:
            self._took_minus_one |= bool(minus_ones)
            return meanings
        if self._took_minus_one:
            raise LabelError(
                f"{self._location} has both -1 and 0 as labels. If both mean different, give "
                "--positive-label 1; if -1 marks rows with no label, remove those rows."
            )
        return meanings | dict.fromkeys(minus_ones)


def _against(cell: str, positive: str) -> int | None:
    if not cell:
        return None
    meaning = usual_label(positive)
    return int(is_spelled(cell, positive) or (meaning is not None and usual_label(cell) == meaning))
