"""Many texts as one array of characters, which numpy works through far quicker than Python."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Joined:
    text: str
    """The texts, with a space after each."""
    points: np.ndarray
    """Its characters' code points."""
    ends: np.ndarray
    """Where those spaces are."""

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        text = " ".join([*texts, ""])
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        return cls(text, points, np.cumsum(np.fromiter(map(len, texts), int, len(texts)) + 1) - 1)


class CharacterTable:
    """A number other than 0 for each character, which is worked out when it is first met."""

    def __init__(self, number_of: Callable[[str], int]) -> None:
        self._number_of, self._numbers = number_of, np.zeros(sys.maxunicode + 1, "<i4")

    def __getitem__(self, points: np.ndarray) -> np.ndarray:
        if (numbers := self._numbers.take(points)).all():
            return numbers
        for point in np.unique(points[numbers == 0]).tolist():
            self._numbers[point] = self._number_of(chr(point))
        return self._numbers.take(points)
