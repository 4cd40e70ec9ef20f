"""Excel workbooks, as rows."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pairflow.data.cell_kinds import is_sentence
from pairflow.data.limits import MAX_WORKBOOK_BYTES
from pairflow.data.lines import PADDING
from pairflow.data.table import Reading, Table, cell_text

REASON_COLUMN = "review_reason"
"""Marks a sheet as a review, whatever the sheet and the file are renamed to."""

# They are about styles and validation rules, which are not read.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def workbook_table(file: IO[bytes], reading: Reading) -> Table:
    try:
        padded = zipfile.is_zipfile(file) and _inspect(zipfile.ZipFile(file))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = {
            number: book.get_sheet_by_index(number - 1, load_merged_cells=True)
            for number, about in enumerate(book.sheets_metadata, 1)
            if about.typ == SheetTypeEnum.WorkSheet
        }
    except Exception:  # zipfile lets through whatever its parsers raise
        raise reading.refusal(
            "this is a zip archive, or a workbook that is damaged, has a password or unpacks to "
            f"more than {MAX_WORKBOOK_BYTES // 10**6} MB. Unpack it, or save the table as CSV."
        ) from None
    sheets = {number: sheet for number, sheet in sheets.items() if any(_rows(sheet))}
    reviews = [n for n, sheet in sheets.items() if REASON_COLUMN in next(_rows(sheet))[1]]
    visible = [n for n in sheets if book.sheets_metadata[n - 1].visible == SheetVisibleEnum.Visible]
    chosen = reviews or _named(book, reading) or _without_notes(sheets, visible, reading)
    for number in sorted(set(visible if reviews else sheets) - set(chosen)):
        reading.pass_over("sheet {}" if number in visible else "hidden sheet {}", number)
    sheets = {number: sheets[number] for number in chosen if number in sheets}
    width = max((sheet.end[1] + 1 for sheet in sheets.values() if sheet.end), default=0)
    rows = {n: _rows(each, width, _shown_ids(file, each, padded)) for n, each in sheets.items()}
    names = ", ".join(sheet.name for sheet in sheets.values())
    return Table("xlsx", chain(*rows.values()), sheet=names, sheets=rows, is_review=any(reviews))


def _without_notes(
    sheets: dict[int, CalamineSheet], among: list[int], reading: Reading
) -> list[int]:
    """Beside a table, a sheet with one cell in each row holds notes, unless it lists questions."""
    tables = [n for n in among if any(sum(map(bool, row)) > 1 for _, row in _rows(sheets[n]))]
    said = [n for n in among if any(is_sentence("".join(row)) for _, row in _rows(sheets[n]))]
    return sorted({*tables, *(said if reading.texts == 1 else ())}) if tables else among


def _inspect(archive: zipfile.ZipFile) -> bool:
    """Raises if the workbook is too large. True if it has a number format such as 000."""
    if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise zipfile.LargeZipFile
    styles = (archive.read(name) for name in archive.namelist() if name == "xl/styles.xml")
    return any(re.search(rb'formatCode="00+"', each) for each in styles)


def _named(book: CalamineWorkbook, reading: Reading) -> list[int]:
    wanted, names = reading.settings.sheet or "", list(enumerate(book.sheet_names, 1))
    found = [number for number, name in names if name.casefold() == wanted.casefold()]
    found = found or [number for number, _ in names if str(number) == wanted]
    if not found and reading.binds("sheet"):
        cause = f"there is no sheet {wanted!r}. Check {reading.settings.option('sheet')}."
        raise reading.refusal(cause, note=f"The sheets are: {', '.join(book.sheet_names)}.")
    return found


def _rows(
    sheet: CalamineSheet, width: int = 0, shown: Mapping[tuple[int, int], str] = {}
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty. A merged cell holds for all its rows."""
    merged = {top: bottom[0] for top, bottom in sheet.merged_cell_ranges or ()}
    held: dict[int, tuple[int, str]] = {}
    for row, values in enumerate(sheet.iter_rows() if sheet.start else ()):
        cells = [""] * (sheet.start or (0, 0))[1] + [cell_text(value) for value in values]
        if not "".join(cells).strip(PADDING):
            continue
        cells += [""] * (width - len(cells))
        for column, cell in enumerate(cells if merged or shown else ()):
            last_row, above = held.get(column, (-1, ""))
            cells[column] = above if row <= last_row else shown.get((row, column), cell)
            if (row, column) in merged:
                held[column] = merged[row, column], cells[column]
        yield row + 1, cells


def _shown_ids(file: IO[bytes], sheet: CalamineSheet, padded: bool) -> dict[tuple[int, int], str]:
    """Calamine knows no format that shows 7 as 007, and rounds a whole number of 17 digits."""
    shown = {}
    if padded or any(type(v) is float and v > 2**53 for row in sheet.iter_rows() for v in row):
        import openpyxl

        with suppress(TypeError, ValueError):  # styles that openpyxl cannot read
            again = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet.name]
            again.reset_dimensions()  # some programs state too small a range
            for cell in chain.from_iterable(again.iter_rows()):
                if type(cell.value) is int:
                    digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
                    shown[cell.row - 1, cell.column - 1] = str(cell.value).zfill(digits)
    return shown
