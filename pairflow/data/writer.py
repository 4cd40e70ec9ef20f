"""Writes a table batch by batch. The file appears whole or not at all."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import PurePath
from typing import IO, Any, Protocol

import pandas as pd

from pairflow.errors import InputError
from pairflow.storage.files import atomic_write, is_same_file

EXTENSIONS = ("tsv", "csv", "jsonl", "parquet")
"""Of the formats that hold any number of rows."""
_FORMATS = (*EXTENSIONS, "xlsx")
_FORMULA_START = r"[\t\r]|\s*[=+\-@＝＋－＠]"
_NEGATIVE_NUMBER = r"-\d+(?:\.\d+)?"


class TableWriter(Protocol):
    def write(self, frame: pd.DataFrame) -> None: ...

    def close(self) -> None: ...


@contextmanager
def open_table(
    location: str, *, format: str | None = None, source: str | None = None
) -> Iterator[TableWriter]:
    """Opens a table for writing. `source` is the input, which must not be overwritten."""
    if source is not None and is_same_file(location, source):
        raise InputError(f"The output {location} is the input file. Choose another path.")
    kind = choose_format(location, format)
    with atomic_write(location) as file, closing(table_writer(kind, file)) as writer:
        yield writer


def defuse_formulas(column: pd.Series) -> pd.Series:
    """Puts an apostrophe before each text that a spreadsheet would run as a formula."""
    risky = column.str.match(_FORMULA_START) & ~column.str.fullmatch(_NEGATIVE_NUMBER)
    return column.mask(risky, "'" + column) if risky.any() else column


def choose_format(location: str, given: str | None = None) -> str:
    if given is not None and given not in (*_FORMATS, "atec"):
        raise InputError(f"Unknown format {given!r}. Choose atec, {', '.join(_FORMATS)}.")
    extension = PurePath(location).suffix.lower().removeprefix(".")
    if given is None and extension not in _FORMATS:
        raise InputError(
            f"{location}: the extension gives no format. End the name with "
            f"{', '.join('.' + each for each in _FORMATS)}."
        )
    return given or extension


def table_writer(kind: str, file: IO[bytes]) -> TableWriter:
    if kind == "xlsx":
        from pairflow.data.excel_writer import ExcelWriter

        return ExcelWriter(file)
    if kind == "parquet":
        return _ParquetWriter(file)
    return _TextWriter(file, kind)


class _TextWriter:
    def __init__(self, file: IO[bytes], kind: str) -> None:
        self._file = file
        self._kind = kind
        self._needs_header = kind != "atec"

    def write(self, frame: pd.DataFrame) -> None:
        if self._kind != "jsonl":
            self._file.write(self._delimited(frame).encode())
        elif len(frame):
            text = frame.to_json(
                orient="records", lines=True, force_ascii=False, double_precision=15
            )
            self._file.write(text.encode())

    def close(self) -> None:
        self._file.flush()

    def _delimited(self, frame: pd.DataFrame) -> str:
        frame = frame[["id", "label"]] if self._kind == "atec" else frame.copy(deep=False)
        for name in frame.select_dtypes(exclude=["number", "bool"]):
            # The csv module leaves a lone carriage return unquoted, where it would end the row.
            text = frame[name].astype("str").str.replace(r"\r\n?", "\n", regex=True)
            frame[name] = text if self._kind == "atec" else defuse_formulas(text)
        header = (
            self._needs_header and defuse_formulas(pd.Series(frame.columns, dtype="str")).tolist()
        )
        self._needs_header = False
        separator = "," if self._kind == "csv" else "\t"
        return frame.to_csv(sep=separator, index=False, header=header, lineterminator="\n")


class _ParquetWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._parquet: Any = None

    def write(self, frame: pd.DataFrame) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        table = pa.Table.from_pandas(frame, preserve_index=False)
        if self._parquet is None:
            # A column with no value yet, such as error, has no type to infer.
            fields = [
                field.with_type(pa.large_string()) if pa.types.is_null(field.type) else field
                for field in table.schema
            ]
            self._parquet = pq.ParquetWriter(self._file, pa.schema(fields, table.schema.metadata))
        self._parquet.write_table(table.cast(self._parquet.schema))

    def close(self) -> None:
        if self._parquet is None:
            self.write(pd.DataFrame())
        self._parquet.close()
