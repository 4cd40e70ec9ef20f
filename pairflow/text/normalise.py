"""One spelling for texts that differ only in width, case, spacing or traditional characters."""

import unicodedata
from functools import cache

import opencc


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
