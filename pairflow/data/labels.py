"""The spellings of "the same" and "different"."""

import unicodedata
from collections.abc import Sequence

from pairflow.errors import InputError

_SAME = (
    "1 true t yes y same similar match matched duplicate dup paraphrase positive pos equivalent "
    "是 是的 对 對 真 正 正例 相似 相同 匹配 同义 同義 重复 重複 一致 √ ✓ ✔"
)
_DIFFERENT = (
    "0 -1 false f no n different dissimilar mismatch nomatch unmatched notsame notsimilar notmatch "
    "notduplicate nonduplicate notparaphrase negative neg notequivalent "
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


def _spelling(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell[:100]).casefold().strip("'\" ").replace("−", "-")
    try:
        return f"{float(text.replace(',', '.')) + 0:g}"
    except ValueError:
        return text.replace(" ", "").replace("_", "").replace("-", "")


class LabelParser:
    """Parses the labels of one file, batch by batch."""

    def __init__(self, location: str, positive_label: str | None) -> None:
        self._location = location
        self._positive = positive_label
        self._has_zero = False
        self._took_minus_one = False

    def parse(self, cells: Sequence[str]) -> list[int | None]:
        distinct = set(cells)
        if self._positive is None:
            meanings = self._usual_meanings(distinct)
        else:
            meanings = {cell: _against(cell, self._positive) for cell in distinct}
        return [meanings[cell] for cell in cells]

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
