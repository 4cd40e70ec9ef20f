"""Opens a file as a table. The content decides the format; the file's name plays no part."""

import gzip
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import IO

from pairflow.data.delimited import SEPARATORS, choose_dialect, delimited_rows
from pairflow.data.json_records import json_table
from pairflow.data.limits import MAX_LINE_CHARACTERS
from pairflow.data.lines import decode, detect_encoding, numbered_lines
from pairflow.data.table import Table
from pairflow.data.unpacking import open_unpacked, peek
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings
from pairflow.storage.files import scratch_file

_HEAD_CHARACTERS = 1 << 17
_PARQUET, _ZIP = b"PAR1\x15", b"PK\x03\x04"
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as plain .xlsx or CSV",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"%PDF-": "a PDF document. Export the pairs as CSV",
    b"<?xml": "an XML document. Export the pairs as CSV",
    b"<!DOCTYPE": "a web page. Download the file itself, not the page that shows it",
    b"<html": "a web page. Download the file itself, not the page that shows it",
}


@contextmanager
def open_rows(location: str, settings: ReadSettings, *, labelled: bool) -> Iterator[Table]:
    with ExitStack() as stack:
        file = stack.enter_context(open_unpacked(location))
        magic = peek(file, 64)
        for start, problem in _UNSUPPORTED.items():
            if magic.lstrip().lower().startswith(start.lower()):
                raise InputError(f"{location} is {problem}.")
        if isinstance(file, gzip.GzipFile) and magic.startswith((_PARQUET, _ZIP)):
            # These formats jump about, and gzip starts again from the top on each jump back.
            packed, file = file, stack.enter_context(scratch_file())
            shutil.copyfileobj(packed, file)
        if magic.startswith(_PARQUET):
            from pairflow.data.parquet import parquet_table

            yield parquet_table(file, location)
        elif magic.startswith(_ZIP):
            from pairflow.data.workbook import workbook_table

            required = settings.binds("sheet", labelled=labelled)
            yield workbook_table(file, location, settings.sheet, required)
        else:
            encoding = _encoding(file, location, settings, labelled)
            text = stack.enter_context(decode(file, encoding))
            table = _text_table(text, location, settings, labelled)
            yield replace(table, encoding=encoding, expected_rows=partial(_extrapolate, file))


def _extrapolate(file: IO[bytes], rows_read: int) -> int:
    """By the position on the disk, which also holds for a gzipped file."""
    position = os.lseek(file.fileno(), 0, os.SEEK_CUR)
    return rows_read * os.fstat(file.fileno()).st_size // max(position, 1)


def _encoding(file: IO[bytes], location: str, settings: ReadSettings, labelled: bool) -> str:
    if settings.encoding and settings.binds("encoding", labelled=labelled):
        return settings.encoding
    return detect_encoding(file, location, expected=settings.encoding)


def _text_table(text: IO[str], location: str, settings: ReadSettings, labelled: bool) -> Table:
    head = _first_lines(text, location)
    if table := json_table(text, head, location):
        return table
    separators: tuple[str, ...] = SEPARATORS
    if (given := settings.separator) and (
        settings.binds("separator", labelled=labelled)
        or 2 * sum(given in line for line in head) > sum(bool(line.strip()) for line in head)
    ):
        separators = (given,)
    dialect = choose_dialect(head, location, separators, settings.quoting)
    rows = delimited_rows(numbered_lines(text, location), dialect)
    return Table("tsv" if dialect.separator == "\t" else "csv", rows, separator=dialect.separator)


def _first_lines(text: IO[str], location: str) -> list[str]:
    try:
        head = text.read(_HEAD_CHARACTERS).lstrip("\ufeff") + text.readline(MAX_LINE_CHARACTERS)
    except UnicodeError:  # UTF-16 without its byte-order mark
        raise InputError(f"{location} is not in that encoding. Check --encoding.") from None
    text.seek(0)
    if head.count("\0") > max(2, len(head) // 20):
        raise InputError(
            f"{location} holds zero bytes, so it is not plain text. If it is UTF-16 without a "
            "byte-order mark, give --encoding utf-16-le."
        )
    return io.StringIO(head).readlines()
