"""Excel workbooks, as rows."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from pairflow.data.column_names import names_two_texts
from pairflow.data.limits import MAX_WORKBOOK_BYTES
from pairflow.data.lines import PADDING
from pairflow.data.review_workbook import REASON_COLUMN
from pairflow.data.table import Table
from pairflow.errors import InputError

# They are about styles and validation rules, which are not read.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def workbook_table(file: IO[bytes], location: str, wanted: str | None, required: bool) -> Table:
    with _workbook_errors(location):
        with zipfile.ZipFile(file) as archive:
            size = sum(part.file_size for part in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{location}: the workbook unpacks to more than the limit of "
                f"{MAX_WORKBOOK_BYTES // 10**6} MB. Save the sheet as CSV."
            )
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        if any(REASON_COLUMN in cells for _, cells in islice(_rows(sheet, location), 1)):
            return Table("xlsx", _rows(sheet, location), sheet=sheet.title, is_review=True)
    by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    by_name |= {sheet.title.casefold(): sheet for sheet in sheets}
    sheet = by_name.get((wanted or "").casefold())
    if sheet is None and required:
        raise InputError(f"{location} has no sheet {wanted!r}. Check --sheet.")
    sheet = sheet or _sheet_with_pairs(sheets, location)
    return Table("xlsx", _rows(sheet, location), sheet=sheet.title)


def _sheet_with_pairs(sheets: list[Any], location: str) -> Any:
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    heads = {sheet: [cells for _, cells in islice(_rows(sheet, location), 30)] for sheet in visible}
    named = [sheet for sheet, head in heads.items() if any(map(names_two_texts, head))]
    tables = [
        sheet for sheet, head in heads.items() if any(sum(map(bool, row)) > 1 for row in head)
    ]
    candidates = named or tables or [sheet for sheet in visible if heads[sheet]][:1] or sheets[:1]
    if len(candidates) != 1:
        raise InputError(
            f"{location}: more than one sheet could hold the pairs. Choose with --sheet."
        )
    return candidates[0]


def _rows(sheet: Any, location: str) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state too small a range, which would lose rows
    with _workbook_errors(location):
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_cell_text(cell) for cell in row]
            while cells and not cells[-1].strip(PADDING):
                cells.pop()
            if cells:
                yield number, cells


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # #NAME? is what Excel made of a text, not the text
        return ""
    if isinstance(value, str):
        return unescape(value)
    if cell.data_type == "n" and value == int(value):
        shown_digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(shown_digits)
    return str(value)


@contextmanager
def _workbook_errors(location: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"{location} is a zip archive or a damaged workbook. "
            "Unpack it, or save it again as .xlsx or CSV."
        ) from None
