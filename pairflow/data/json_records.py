"""JSON Lines and JSON documents, as rows."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import IO, Any

from pairflow.data.column_names import names_two_texts
from pairflow.data.limits import MAX_COLUMNS, MAX_JSON_OBJECT_CHARACTERS, MAX_LINE_CHARACTERS
from pairflow.data.lines import PADDING, numbered_lines
from pairflow.data.table import Row, Table
from pairflow.errors import InputError

# Numbers stay as they were written, so that a long id loses no digit. NaN is pandas' null.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_LIST_OF_RECORDS = re.compile(r"\s*\[\s*(\{\s*\"|\[\s*[\"\d]|\]\s*$)")
_OBJECT = re.compile(r'\s*\{\s*"')
_OPENING_LINE = re.compile(r'^(?:[\[{]\s*$|\[\s*\{\s*")', re.MULTILINE)
_BETWEEN_RECORDS = re.compile(r"[\s,]*")
_COMMENTS = ("#", "//", "```")
_NAMING_RECORDS = 100

Records = Iterator[tuple[int, Any]]


def json_table(text: IO[str], head: list[str], location: str) -> Table | None:
    """The file as a table, or None if its first lines are not JSON."""
    start = "".join(head)
    if start.startswith(_COMMENTS) and (opened := _OPENING_LINE.search(start)):
        raise InputError(
            f"{location}, line {start.count(chr(10), 0, opened.start()) + 1}: JSON starts here, "
            "and allows no comment before it. Remove the lines above."
        )
    if _LIST_OF_RECORDS.match(start):
        return _table("json", _list_records(text, location))
    lines = [line for line in head if line.strip(PADDING) and not line.startswith(_COMMENTS)][:20]
    parsed = [isinstance(_parse(line), dict | list) for line in lines]
    is_object = _OBJECT.match(start)
    if 2 * sum(parsed) > len(parsed) > bool(is_object) or (len(parsed) > 1 and parsed[0]):
        return _table("jsonl", _line_records(text, location))
    if is_object:
        return _table("json", enumerate(_object_records(text, location), 1))
    return None


def _parse(text: str) -> Any:
    """The value, or the error that says why there is none."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        return error


def _line_records(text: IO[str], location: str) -> Records:
    for number, line in numbered_lines(text, location):
        if (line := line.strip(PADDING)) and not line.startswith(_COMMENTS):
            yield number, _parse(line.removesuffix(","))


def _list_records(text: IO[str], location: str) -> Records:
    """Streams the items of a top-level list, which may all be on one line."""
    buffer = text.read(2 * MAX_LINE_CHARACTERS)
    position = buffer.index("[") + 1
    number = 0
    while True:
        if len(buffer) - position < MAX_LINE_CHARACTERS and (
            more := text.read(MAX_LINE_CHARACTERS)
        ):
            buffer, position = buffer[position:] + more, 0
        gap = _BETWEEN_RECORDS.match(buffer, position)
        position = gap.end() if gap else position
        if buffer.startswith("]", position) and not buffer[position + 1 :].strip():
            return
        number += 1
        try:
            record, position = _DECODER.raw_decode(buffer, position)
        except (ValueError, RecursionError):
            raise InputError(
                f"{location}, record {number}: not valid JSON, cut short, or longer than the limit "
                f"of {MAX_LINE_CHARACTERS:,} characters. Export the file again as one list of "
                "records, or as JSON Lines."
            ) from None
        yield number, record


def _object_records(text: IO[str], location: str) -> list[Any]:
    """The records of a top-level object, in the shapes that APIs and pandas write."""
    content = text.read(MAX_JSON_OBJECT_CHARACTERS + 1)
    if len(content) > MAX_JSON_OBJECT_CHARACTERS:
        raise InputError(
            f"{location}: a JSON object is read whole, and this one is past the limit of "
            f"{MAX_JSON_OBJECT_CHARACTERS:,} characters. Save it as JSON Lines or a list."
        )
    document = _parse(content.lstrip(PADDING))
    if isinstance(document, Exception):
        raise InputError(
            f"{location}, line {getattr(document, 'lineno', 1)}: not valid JSON "
            f"({getattr(document, 'msg', 'nested too deeply')}). Export the file again."
        )
    return _unwrap(document, location)


def _unwrap(document: dict[str, Any], location: str) -> list[Any]:
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict | list)
    }
    if len(lists) > 1:
        raise InputError(
            f"{location} holds several lists of records. Save each as a file of its own."
        )
    if lists:
        return lists.popitem()[1]
    if all(isinstance(value, list) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip_longest(*values)]
    if all(isinstance(value, dict) for value in values) and len(values) > 1:
        if names_two_texts(list(values[0])) or len(values) > MAX_COLUMNS:
            return values
        index = dict.fromkeys(chain.from_iterable(values))
        return [{name: column.get(key) for name, column in document.items()} for key in index]
    for inner in values:
        if isinstance(inner, dict) and not names_two_texts(list(document)):
            return _unwrap(inner, location)
    return [document]


def _table(kind: str, records: Records) -> Table:
    first = list(islice(records, _NAMING_RECORDS))
    keys = dict.fromkeys(key for _, each in first if isinstance(each, dict) for key in each)
    names = list(keys)[: MAX_COLUMNS + 1] or None
    return Table(kind, _rows(chain(first, records), names), names)


def _rows(records: Records, names: list[str] | None) -> Iterator[Row]:
    for number, record in records:
        if names and isinstance(record, dict):
            values: Any = map(record.get, names)
        elif not names and isinstance(record, list):
            values = record
        else:
            broken = isinstance(record, Exception)
            yield number, "not valid JSON" if broken else "not a JSON record like the others"
            continue
        yield number, [value if type(value) is str else _scalar(value) for value in values]


def _scalar(value: object) -> str:
    """Null is a blank cell, and so is a nested value, which cannot be a question."""
    return str(value).lower() if isinstance(value, bool) else ""
