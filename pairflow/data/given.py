"""What is given in Python in place of a file, in the form that the reader yields."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath

import pandas as pd

from pairflow.data.kept import NOTHING, Keep
from pairflow.data.layout import find_layout
from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.data.table import SAMPLE_ROWS, Reading, Table, cell_text, faq_cell_text
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

_TOO_LONG = f"a question is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
FRAME_NAME = "The DataFrame"


def location_of(given: object, role: str) -> str:
    if not isinstance(given, str | PathLike):
        kind = type(given).__name__
        raise InputError(f"The {role} must be a path or an s3:// address, not {kind}.")
    return fspath(given)


def frame_table(frame: pd.DataFrame, texts: int = 2, is_faq: bool = False) -> Table:
    names = ["" if isinstance(name, int) else str(name) for name in frame.columns]
    parts = (frame.iloc[at : at + SAMPLE_ROWS] for at in range(0, len(frame), SAMPLE_ROWS))
    text = faq_cell_text if is_faq else cell_text
    rows = (list(map(text, row)) for part in parts for row in part.to_numpy(object).tolist())
    return Table(
        "DataFrame", enumerate(rows, 1), names if any(names) or len(names) == texts else []
    )


def labelled_frame(labelled: Iterable[Sequence] | pd.DataFrame) -> pd.DataFrame:
    if isinstance(labelled, pd.DataFrame):
        return labelled
    rows = _tuples(labelled, "(text, text, label)")
    return pd.DataFrame(map(list, rows), columns=["text_a", "text_b", "label"], dtype=object)


def frame_of_pairs(
    pairs: Iterable[Sequence[str]] | pd.DataFrame, settings: ReadSettings, keep: Keep = NOTHING
) -> pd.DataFrame:
    if isinstance(pairs, pd.DataFrame):
        return _from_frame(pairs, ["text_a", "text_b"], settings, keep)
    items = _tuples(pairs, "(text, text)")
    return _from_lists({"text_a": [a for a, _ in items], "text_b": [b for _, b in items]}, keep)


def frame_of_questions(
    questions: Iterable[str] | pd.DataFrame,
    settings: ReadSettings,
    column: str | None = None,
    keep: Keep = NOTHING,
) -> pd.DataFrame:
    if not isinstance(questions, pd.DataFrame):
        rows = _from_lists({"question": listed(questions, "questions, such as [text, text]")}, keep)
    elif keep or not {"id", "question", "error"} <= set(questions.columns):
        rows = _from_frame(questions, ["question"], settings, keep, column)
    else:  # the reader's own
        rows = questions
    cells = map(cell_text, rows["question"].tolist())
    texts = [text.encode(errors="replace").decode() for text in cells]
    rows = rows.assign(question=texts).astype({"question": "str", "error": "str"})
    is_blank = rows["error"].isna() & (rows["question"].str.strip() == "")
    return rows.assign(error=rows["error"].mask(is_blank, "the question is blank"))


def columns_of_questions(questions: list[str]) -> dict[str, list]:
    """What `frame_of_questions` gives for plain texts, without the milliseconds of pandas."""
    texts = [text.encode(errors="replace").decode() for text in questions]
    return {
        "id": [str(number) for number in range(1, len(texts) + 1)],
        "question": texts,
        "error": [_TOO_LONG if len(text) > MAX_TEXT_CHARACTERS else None for text in texts],
    }


def _tuples(given: Iterable, form: str) -> list:
    items, size = listed(given, f"pairs, such as [{form}]"), form.count(",") + 1
    for number, item in enumerate(items, 1):
        if (
            isinstance(item, str | bytes | dict)
            or not hasattr(item, "__len__")
            or len(item) != size
        ):
            raise InputError(f"Item {number} is not a pair. Give a list such as [{form}].")
    return items


def listed(items: Iterable, what: str) -> list:
    if isinstance(items, str | bytes | Mapping | PathLike) or not isinstance(items, Iterable):
        raise InputError(f"Give a DataFrame or a list of {what}, not {type(items).__name__}.")
    return list(items)


def require_texts(values: list) -> None:
    for kind in set(map(type, values)):
        if issubclass(kind, Iterable) and not issubclass(kind, str | bytes):
            raise InputError(f"Each question must be a text, not {kind.__name__}.")


def _from_frame(
    frame: pd.DataFrame,
    roles: list[str],
    settings: ReadSettings,
    keep: Keep,
    column: str | None = None,
) -> pd.DataFrame:
    if frame.empty and frame.shape[1] < len(roles):
        return _frame([], {role: [] for role in roles})
    advised = settings.advising(f"columns named {' and '.join(roles)}")
    reading = Reading(FRAME_NAME, advised, texts=len(roles), column=column)
    layout, _ = find_layout(frame_table(frame, len(roles)), reading)
    columns = layout.columns
    texts = (frame.iloc[:, index].tolist() for index in columns.texts)
    ids = [] if columns.id is None else frame.iloc[:, columns.id].tolist()
    rows = _frame(ids, dict(zip(roles, texts, strict=True)))
    kept = {name: frame.iloc[:, at].array for name, at in keep.places(layout).items()}
    return rows.assign(**kept) if kept else rows


def _from_lists(given: dict[str, list], keep: Keep) -> pd.DataFrame:
    if keep:
        return _from_frame(pd.DataFrame(given, dtype=object), list(given), ReadSettings(), keep)
    return _frame([], given)


def _frame(ids: list, given: dict[str, list]) -> pd.DataFrame:
    for given_texts in given.values():
        require_texts(given_texts)
    texts = {role: list(map(cell_text, values)) for role, values in given.items()}
    longest = map(max, *(map(len, each) for each in [*texts.values()] * 2), strict=False)
    errors = [_TOO_LONG if size > MAX_TEXT_CHARACTERS else None for size in longest]
    numbers = map(str, range(1, len(errors) + 1))
    columns = {"id": pd.array(list(map(cell_text, ids) if ids else numbers), dtype="str")}
    # As objects: Arrow's strings would be copied back at once, and refuse half an emoji.
    for role, values in {**texts, "error": errors}.items():
        columns[role] = pd.Series(values, dtype=object)
    return pd.DataFrame(columns, copy=False)
