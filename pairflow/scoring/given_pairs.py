"""Pairs that are given in Python, in the form that the file reader yields."""

from collections.abc import Iterable, Sequence

import pandas as pd

from pairflow.data.column_names import FIRST_TEXT, ID, LABEL, SECOND_TEXT, columns_named
from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.errors import InputError

_TOO_LONG = f"a question is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"


def frame_of_pairs(pairs: Iterable[Sequence[str]] | pd.DataFrame) -> pd.DataFrame:
    ids, first, second = (
        _from_frame(pairs) if isinstance(pairs, pd.DataFrame) else _from_list(pairs)
    )
    first, second = list(map(_text, first)), list(map(_text, second))
    errors = [
        _TOO_LONG if len(a) > MAX_TEXT_CHARACTERS or len(b) > MAX_TEXT_CHARACTERS else None
        for a, b in zip(first, second, strict=True)
    ]
    columns = {
        "id": pd.array(list(map(_text, ids or range(1, len(first) + 1))), dtype="str"),
        # As objects: Arrow's strings would be copied back at once, and refuse half an emoji.
        "text_a": pd.Series(first, dtype=object),
        "text_b": pd.Series(second, dtype=object),
        "error": pd.Series(errors, dtype=object),
    }
    return pd.DataFrame(columns, copy=False)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    return "" if pd.isna(cell) is True else str(cell)


def _from_list(pairs: Iterable[Sequence[str]]) -> tuple[list, list, list]:
    first, second = [], []
    for number, pair in enumerate(pairs, 1):
        if isinstance(pair, str | dict) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"Item {number} is not a pair. Give a list such as [(text, text)].")
        a, b = pair
        first.append(a)
        second.append(b)
    return [], first, second


def _from_frame(frame: pd.DataFrame) -> tuple[list, list, list]:
    names = [str(name) for name in frame.columns]
    ids, labels, first, second = (
        columns_named(names, usual) for usual in (ID, LABEL, FIRST_TEXT, SECOND_TEXT)
    )
    others = [column for column in range(len(names)) if column not in ids + labels]
    texts = first + second if len(first) == len(second) == 1 else others
    if len(texts) != 2:
        raise InputError(
            f"Two text columns are needed, and the DataFrame has {names}. "
            "Pass just those two, or name them text_a and text_b."
        )
    first, second = (frame.iloc[:, column].tolist() for column in texts)
    return frame.iloc[:, ids[0]].tolist() if ids else [], first, second
