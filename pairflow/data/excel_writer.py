"""Writes a table as a workbook, in flat memory."""

import re
import unicodedata
from typing import IO, Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from pairflow.data.limits import require_excel_room
from pairflow.progress import say

_CELL_CHARACTERS = 32_767
_MEASURED_ROWS = 200
# What XML cannot hold or would change, and text that looks like the escape for it.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class ExcelWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._book = file, Workbook(write_only=True)
        self._sheet = self._book.create_sheet("results")
        self._rows = self._width = self._cut = 0

    def write(self, frame: pd.DataFrame) -> None:
        self._rows += len(frame)
        require_excel_room(self._rows)
        if not self._width:
            self._start(frame)
        for row in frame.astype(object).where(frame.notna(), None).to_numpy().tolist():
            self._sheet.append([self._text(cell) if type(cell) is str else cell for cell in row])

    def close(self) -> None:
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(self._width or 1)}{self._rows + 1}"
        self._book.save(self._file)
        if self._cut:
            limit = f"Excel's limit of {_CELL_CHARACTERS:,} characters"
            say(f"Cells cut to {limit}: {self._cut:,}. The other formats keep them whole.")

    def _start(self, frame: pd.DataFrame) -> None:
        self._width, self._sheet.freeze_panes = frame.shape[1], "A2"
        header = [text_cell(WriteOnlyCell(self._sheet), name) for name in frame.columns]
        for column, (name, cell) in enumerate(zip(frame.columns, header, strict=True), 1):
            cell.font = Font(bold=True)
            widest = max(map(_shown_width, [name, *frame[name].iloc[:_MEASURED_ROWS].dropna()]))
            self._sheet.column_dimensions[get_column_letter(column)].width = min(widest + 4, 60)
        self._sheet.append(header)

    def _text(self, text: str) -> Any:
        # Most texts need no cell of their own, which takes far longer to write.
        if len(text) <= _CELL_CHARACTERS and text[:1] not in "=+-@#'" and _escaped(text) == text:
            return text
        self._cut += len(_escaped(text)) > _CELL_CHARACTERS
        return text_cell(WriteOnlyCell(self._sheet), text) if text else None


def text_cell(cell: Any, text: str) -> Any:
    """Holds text, even if it begins with = and even after someone edits the cell."""
    cell.value = _escaped(text)
    cell.data_type, cell.quotePrefix = "s", True
    return cell


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _shown_width(value: object) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in str(value)[:60])
