"""One spelling for texts that differ only in width, case, spacing or traditional characters."""

import unicodedata
from functools import cache

import numpy as np
import opencc

from pairflow.text.code_points import CharacterTable, Joined

_SPACE, _NEEDS_CONTEXT = ord(" "), -1
_HANGUL_LETTERS = range(0x1100, 0x1200)  # they join into syllables


@cache
def _to_simplified() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


class _Foldings(dict[int, str]):
    """Character by character: far quicker than converting phrases, and free of context."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace():
            folded = " "
        elif unicodedata.category(character) in {"Cc", "Cf", "Cs"} or 0xFE00 <= code <= 0xFE0F:
            folded = ""  # invisible: controls, BOMs, zero-width marks, variation selectors
        else:
            folded = _to_simplified().convert(character.casefold())
        self[code] = folded
        return folded


_FOLDINGS = _Foldings()


def normalise(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_FOLDINGS).split())


def _fold_alone(character: str) -> int:
    """The one character that it becomes in any text."""
    folded, parts = normalise(f"0{character}0")[1:-1], unicodedata.normalize("NFKC", character)
    joins = any(unicodedata.category(p)[0] == "M" or ord(p) in _HANGUL_LETTERS for p in parts)
    return ord(folded) if len(folded) == 1 and not joins else _NEEDS_CONTEXT


_FOLDED_ALONE = CharacterTable(_fold_alone)


def normalise_all(texts: list[str]) -> list[str]:
    """As `normalise`, which only the texts with an unusual character or a spare space need."""
    joined = Joined.of(texts)
    folded = _FOLDED_ALONE[joined.points]
    is_space = folded == _SPACE
    unusual = np.flatnonzero((folded == _NEEDS_CONTEXT) | (is_space & np.roll(is_space, 1)))
    folded[unusual], folded[joined.ends] = _SPACE, 0
    normalised = folded.tobytes().decode("utf-32-le").split("\0")[:-1]
    for row in set(np.searchsorted(joined.ends, unusual).tolist()):
        normalised[row] = normalise(texts[row])
    return normalised
