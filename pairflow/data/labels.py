"""Reading labels: yes or no in their usual spellings, grades, and classes."""

import math
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

LabelKind = Literal["binary", "grade", "class"]
LABEL_DTYPES = {"binary": "Int8", "grade": "Float64", "class": "str"}
_LONGEST_CLASS = 100
LABEL_FAULTS = {
    "blank": "the label is blank",
    "binary": "the label means neither same (1) nor different (0)",
    "grade": "the label is not a number",
    "class": f"the label is longer than the limit of {_LONGEST_CLASS} characters",
}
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
    return cell if len(cell) <= _LONGEST_CLASS else None


@dataclass
class LabelParser:
    """Parses the labels of one file, batch by batch."""

    location: str
    kind: LabelKind
    settings: ReadSettings
    _has_zero: bool = False
    _took_minus_one: bool = False

    def parse(self, cells: pd.Series) -> pd.Series:
        """Null for each cell that is no label of this kind."""
        positive, (places, distinct) = self.settings.positive_label, pd.factorize(cells)
        binary = usual_label if positive is None else partial(_against, positive)
        meaning: Callable = {"binary": binary, "grade": _grade, "class": _class}[self.kind]
        meanings = {cell: meaning(cell) if cell else None for cell in distinct.tolist()}
        if meaning is usual_label:
            meanings |= dict.fromkeys(self._unlabelled(meanings))
        return pd.Series(pd.array(list(meanings.values()), LABEL_DTYPES[self.kind]).take(places))

    def _unlabelled(self, meanings: dict[str, object]) -> list[str]:
        """-1 means "different" beside 1 alone. Beside 0 it usually marks a row with no label."""
        minus_ones = [cell for cell in meanings if _spelling(cell) == "-1"]
        self._has_zero |= list(meanings.values()).count(0) > len(minus_ones)
        if self._has_zero and self._took_minus_one:
            raise LabelError(
                f"{self.location} has both -1 and 0 as labels. If both mean different, give 1 for "
                f"{self.settings.option('positive_label')}; if -1 means no label, remove its rows."
            )
        self._took_minus_one |= bool(minus_ones) and not self._has_zero
        return minus_ones * self._has_zero


def _against(positive: str, cell: str) -> int:
    key = _spelling if usual_label(positive) is None else usual_label
    return int(key(cell) == key(positive))
