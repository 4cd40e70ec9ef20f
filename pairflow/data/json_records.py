"""JSON Lines and JSON documents, as rows."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count, islice, zip_longest
from typing import IO, Any

from pairflow.data.column_names import ERROR, columns_named
from pairflow.data.header import names_texts
from pairflow.data.limits import MAX_COLUMNS, MAX_JSON_OBJECT_CHARACTERS, MAX_LINE_CHARACTERS
from pairflow.data.lines import PADDING, numbered_lines
from pairflow.data.table import Reading, Row, Table, cell_text, faq_cell_text
from pairflow.errors import InputError

# Numbers stay as they were written, so that a long id loses no digit. NaN is pandas' null.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_BETWEEN_RECORDS = frozenset(", \t\n")
_DOCUMENT = re.compile(r'\s*(?:\[\s*(\{\s*"|\[\s*["\d]|\]\s*$)|\{\s*")')
_COMMENTS = ("#", "//", "```")
_NAMING_RECORDS = 100
_DEEPEST_WRAPPING = 10

Records = Iterator[tuple[int, Any]]


def json_table(text: IO[str], head: list[str], reading: Reading) -> Table | None:
    """The file as a table, or None if its first lines are not JSON."""
    lines = [line for line in head if line.strip(PADDING) and not line.startswith(_COMMENTS)]
    parsed = [isinstance(_parse(line), dict | list) for line in lines[:20]]
    document = _DOCUMENT.match("".join(lines))
    records: Records
    if document and document[1]:
        kind, records = "json", _list_records(text, reading)
    elif 2 * sum(parsed) > len(parsed) > bool(document) or (len(parsed) > 1 and parsed[0]):
        kind, records = "jsonl", _line_records(text, reading)
    elif document:
        if (whole := _parse(text.read(MAX_JSON_OBJECT_CHARACTERS).lstrip(PADDING))) is None:
            raise _invalid("it", MAX_JSON_OBJECT_CHARACTERS, reading)
        kind, records = "json", enumerate(_unwrap(whole, reading), 1)
    else:
        return None
    first = list(islice(records, _NAMING_RECORDS))
    keys = dict.fromkeys(key for _, each in first if isinstance(each, dict) for key in each)
    names = list(keys)[: MAX_COLUMNS + 1] or None
    # Nothing but its keys tells a lone record from any other message.
    is_told = reading.text_columns and reading.binds("text_columns")
    if names and len(first) == 1 and not (is_told or names_texts(names, reading)):
        raise reading.refusal(
            f"it holds no {'pairs' if reading.texts == 2 else 'questions'}, but one JSON object, "
            f"such as an error message. Check the export, or give {reading.text_option}.",
            note=f"Its keys are {names[:20]}.",
        )
    return Table(kind, _rows(chain(first, records), names, reading), names)


def _parse(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except ValueError, RecursionError:
        return None


def _line_records(text: IO[str], reading: Reading) -> Records:
    for number, line in numbered_lines(text, reading.location):
        if (line := line.strip(PADDING)).startswith(_COMMENTS):
            reading.pass_over("a comment on line {}", number)
        elif line:
            yield number, _parse(line.removesuffix(","))


def _list_records(text: IO[str], reading: Reading) -> Records:
    """Streams the items of a list, which may all be on one line."""
    buffer = text.read(2 * MAX_LINE_CHARACTERS)
    at = buffer.index("[") + 1
    for number in count(1):
        if len(buffer) - at < MAX_LINE_CHARACTERS and (more := text.read(MAX_LINE_CHARACTERS)):
            buffer, at = buffer[at:] + more, 0
        while buffer[at : at + 1] in _BETWEEN_RECORDS:
            at += 1
        try:
            record, at = _DECODER.raw_decode(buffer, at)
        except ValueError, RecursionError:
            if buffer[at:].rstrip(PADDING) == "]":
                return
            raise _invalid(f"record {number}", MAX_LINE_CHARACTERS, reading) from None
        yield number, record


def _invalid(what: str, limit: int, reading: Reading) -> InputError:
    return reading.refusal(
        f"{what} is not valid JSON, is cut short or is past the limit of {limit:,} characters. "
        "Export it again as JSON Lines."
    )


def _unwrap(document: dict[str, Any], reading: Reading, depth: int = 0) -> list[Any]:
    """The records of an object, in the shapes that APIs and pandas write."""
    keys, values = list(document), list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    content = [value for key, value in document.items() if not columns_named([key], ERROR)]
    lists = [value for value in content if isinstance(value, list) and value]
    if len(records := [each for each in lists if isinstance(each[0], dict | list)]) > 1:
        raise reading.refusal("it holds several lists of records. Save each as a file of its own.")
    if records:
        return records[0]
    if all(isinstance(value, list) for value in values):
        if reading.faq and not (names_texts(keys, reading) or reading.column):
            return [{"intent": key, "question": each} for key in keys for each in document[key]]
        return [dict(zip(keys, row, strict=True)) for row in zip_longest(*values)]
    inner = [value for value in content if isinstance(value, dict)]
    if len(inner) == len(values) > 1:
        if names_texts(list(inner[0]), reading) or len(inner) > MAX_COLUMNS:
            return inner
        index = dict.fromkeys(chain.from_iterable(inner))
        return [{name: column.get(key) for name, column in document.items()} for key in index]
    if inner and depth < _DEEPEST_WRAPPING and not names_texts(keys, reading):
        return _unwrap(inner[0], reading, depth + 1)
    return [document]


def _rows(records: Records, names: list[str] | None, reading: Reading) -> Iterator[Row]:
    text = faq_cell_text if reading.faq else cell_text
    for number, record in records:
        if isinstance(record, dict if names else list):
            values = map(record.get, names) if names else record  # type: ignore[union-attr]
            yield number, [value if type(value) is str else text(value) for value in values]
        else:
            yield number, "not valid JSON" if record is None else "not a record like the others"
