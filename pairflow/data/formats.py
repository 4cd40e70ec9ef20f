"""Opens a file as a table. The content decides the format; the file's name plays no part."""

import gzip
import io
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import IO, Any

from pairflow.data.delimited import delimited_table
from pairflow.data.json_records import json_table
from pairflow.data.limits import MAX_LINE_CHARACTERS
from pairflow.data.lines import decode, detect_encoding, open_unpacked, peek
from pairflow.data.table import Reading, Table, faq_cell_text
from pairflow.storage.files import scratch_file

_HEAD_CHARACTERS = 1 << 17
_PARQUET, _WORKBOOKS = b"PAR1\x15", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNSUPPORTED = {
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "packed with bzip2, xz or zstd. Unpack it, or use gzip",
    rb"%PDF-|<\?xml": "a PDF or XML document. Export the table as CSV",
    rb"<!DOCTYPE|<html": "a web page. Download the file itself, not the page that shows it",
}


@contextmanager
def open_rows(reading: Reading) -> Iterator[Table]:
    with ExitStack() as stack:
        file = stack.enter_context(open_unpacked(reading.location))
        magic = peek(file, 64)
        for start, problem in _UNSUPPORTED.items():
            if re.match(start, magic.lstrip(b"\xef\xbb\xbf \r\n"), re.IGNORECASE):
                raise reading.refusal(f"this is {problem}.")
        if isinstance(file, gzip.GzipFile) and magic.startswith((_PARQUET, *_WORKBOOKS)):
            # These formats jump about, and gzip starts again from the top on each jump back.
            packed, file = file, stack.enter_context(scratch_file())
            shutil.copyfileobj(packed, file)
        if magic.startswith(_PARQUET):
            yield _parquet_table(file, reading)
        elif magic.startswith(_WORKBOOKS):
            from pairflow.data.workbook import workbook_table

            yield workbook_table(file, reading)
        else:
            encoding = reading.settings.encoding
            if not (encoding and reading.binds("encoding")):
                encoding = detect_encoding(file, expected=encoding)
            text = stack.enter_context(decode(file, encoding))
            head = _first_lines(text, reading)
            table = json_table(text, head, reading) or delimited_table(text, head, reading)
            yield replace(table, encoding=encoding, expected_rows=partial(_extrapolate, file))


def _extrapolate(file: IO[bytes], rows_read: int) -> int:
    """By the position on the disk, which also holds for a gzipped file."""
    position = os.lseek(file.fileno(), 0, os.SEEK_CUR)
    return rows_read * os.fstat(file.fileno()).st_size // max(position, 1)


def _first_lines(text: io.TextIOWrapper, reading: Reading) -> list[str]:
    not_text = reading.refusal(
        f"this is not text in {text.encoding}. If it is text, name its encoding with "
        f"{reading.settings.option('encoding')}."
    )
    try:
        head = text.read(_HEAD_CHARACTERS).lstrip("\ufeff") + text.readline(MAX_LINE_CHARACTERS)
    except UnicodeError:  # UTF-16 was named, and there is no byte-order mark
        raise not_text from None
    if head.count("\0") > max(2, len(head) // 20):
        raise not_text
    text.seek(0)
    return io.StringIO(head).readlines()


def _parquet_table(file: IO[bytes], reading: Reading) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    damage = (pa.ArrowException, OSError, UnicodeDecodeError)
    refusal = reading.refusal("the Parquet file is cut short or damaged. Copy or export it again.")

    def is_read(kind: Any) -> bool:
        is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
        return not pa.types.is_nested(kind) or (is_list and bool(reading.faq))

    def rows() -> Iterator[list[str]]:
        try:
            for batch in parquet.iter_batches(batch_size=512, columns=names, use_threads=False):
                yield from map(list, zip(*map(_parquet_cells, batch.columns), strict=True))
        except damage:
            raise refusal from None

    try:
        # Without these two, pyarrow holds whole row groups in memory.
        parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        names = [field.name for field in parquet.schema_arrow if is_read(field.type)]
    except damage:
        raise refusal from None
    count = parquet.metadata.num_rows
    return Table("parquet", enumerate(rows(), 1), names, expected_rows=lambda read: count)


def _parquet_cells(column: Any) -> list[str]:
    import pyarrow as pa

    # Arrow would spell a float with an exponent, and cannot spell raw bytes or a UUID.
    if not pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return [cell or "" for cell in column.cast(pa.large_string()).to_pylist()]
    return [faq_cell_text(cell) for cell in column.to_pylist()]
