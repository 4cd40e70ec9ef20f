"""Parquet, as rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from pairflow.data.table import Row, Table
from pairflow.errors import InputError


def parquet_table(file: IO[bytes], location: str) -> Table:
    with _parquet_errors(location):
        # Without these two, pyarrow holds whole row groups in memory.
        parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        names = [field.name for field in parquet.schema_arrow if not pa.types.is_nested(field.type)]
    rows = _rows(parquet, names, location)
    return Table("parquet", rows, names, expected_rows=lambda read: parquet.metadata.num_rows)


def _rows(parquet: pq.ParquetFile, names: list[str], location: str) -> Iterator[Row]:
    number = 1
    with _parquet_errors(location):
        for batch in parquet.iter_batches(batch_size=512, columns=names, use_threads=False):
            columns = map(_cells, batch.columns)
            yield from enumerate(map(list, zip(*columns, strict=True)), number)
            number += batch.num_rows


def _cells(column: pa.Array) -> list[str]:
    try:
        return [cell or "" for cell in column.cast(pa.large_string()).to_pylist()]
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # raw bytes and UUIDs
        return [_opaque(cell) for cell in column.to_pylist()]


def _opaque(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="pairflow")
    return "" if cell is None else str(cell)


@contextmanager
def _parquet_errors(location: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError):
        raise InputError(
            f"{location}: the Parquet file is cut short or damaged. Copy or export it again."
        ) from None
