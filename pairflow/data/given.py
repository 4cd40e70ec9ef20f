"""Pairs and questions that are given in Python, in the form that the reader yields."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

import pandas as pd

from pairflow.data.layout import find_layout
from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.data.table import SAMPLE_ROWS, Reading, Table, cell_text
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

_TOO_LONG = f"a question is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"


def frame_of_pairs(
    pairs: Iterable[Sequence[str]] | pd.DataFrame, settings: ReadSettings
) -> pd.DataFrame:
    if isinstance(pairs, pd.DataFrame):
        return _from_frame(pairs, ["text_a", "text_b"], settings)
    items = _listed(pairs, "pairs, such as [(text, text)]")
    for number, pair in enumerate(items, 1):
        if isinstance(pair, str | bytes | dict) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"Item {number} is not a pair. Give a list such as [(text, text)].")
    return _frame([], {"text_a": [a for a, _ in items], "text_b": [b for _, b in items]})


def frame_of_questions(
    questions: Iterable[str] | pd.DataFrame, settings: ReadSettings
) -> pd.DataFrame:
    if not isinstance(questions, pd.DataFrame):
        rows = _frame([], {"question": _listed(questions, "questions, such as [text, text]")})
    elif not {"id", "question", "error"} <= set((rows := questions).columns):  # not the reader's
        rows = _from_frame(questions, ["question"], settings)
    texts = [text.encode(errors="replace").decode() for text in map(cell_text, rows["question"])]
    return rows.assign(question=texts).astype({"question": "str", "error": "str"})


def _listed(items: Iterable, what: str) -> list:
    if isinstance(items, str | bytes | Mapping | PathLike) or not isinstance(items, Iterable):
        raise InputError(f"Give a DataFrame or a list of {what}, not {type(items).__name__}.")
    return list(items)


def _from_frame(frame: pd.DataFrame, roles: list[str], settings: ReadSettings) -> pd.DataFrame:
    names = ["" if isinstance(name, int) else str(name) for name in frame.columns]
    head = frame.head(SAMPLE_ROWS).to_numpy(object).tolist()
    rows = enumerate((list(map(cell_text, values)) for values in head), 1)
    table = Table("DataFrame", rows, names if any(names) or len(names) == len(roles) else [])
    settings = settings.advising(f"columns named {' and '.join(roles)}")
    if frame.empty and len(names) < len(roles):
        return _frame([], {role: [] for role in roles})
    columns = find_layout(table, Reading("The DataFrame", settings, texts=len(roles)))[0].columns
    texts = (frame.iloc[:, index].tolist() for index in columns.texts)
    ids = [] if columns.id is None else frame.iloc[:, columns.id].tolist()
    return _frame(ids, dict(zip(roles, texts, strict=True)))


def _frame(ids: list, given: dict[str, list]) -> pd.DataFrame:
    texts = {role: list(map(cell_text, values)) for role, values in given.items()}
    longest = map(max, *(map(len, each) for each in [*texts.values()] * 2))
    errors = [_TOO_LONG if size > MAX_TEXT_CHARACTERS else None for size in longest]
    numbers = map(str, range(1, len(errors) + 1))
    columns = {"id": pd.array(list(map(cell_text, ids) if ids else numbers), dtype="str")}
    # As objects: Arrow's strings would be copied back at once, and refuse half an emoji.
    for role, values in {**texts, "error": errors}.items():
        columns[role] = pd.Series(values, dtype=object)
    return pd.DataFrame(columns, copy=False)
