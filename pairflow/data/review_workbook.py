"""The workbook in which people label pairs."""

import re
from collections.abc import Sequence
from typing import IO, Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from pairflow.data.excel_writer import text_cell
from pairflow.data.workbook import REASON_COLUMN

# Each column's heading and width.
_COLUMNS = {
    "id": ("id", 20),
    "text_a": ("text_a", 50),
    "text_b": ("text_b", 50),
    "label": ("label ({hint})", 18),
    "reason": (REASON_COLUMN, 40),
    "score": ("score", 8),
}
_LABELS = "D"
_WRAPPED = Alignment(wrap_text=True, vertical="top")


def write_review(file: IO[bytes], rows: pd.DataFrame, hint: str, choices: Sequence[str]) -> None:
    """`rows` has id, text_a, text_b, reason and score. The labels are left blank.

    `hint` says what a label is, and `choices` lists them, unless they are grades.
    """
    workbook = Workbook()
    sheet = workbook.active
    sheet.title, sheet.freeze_panes = "review", "A2"
    for column, (name, (heading, width)) in enumerate(_COLUMNS.items(), 1):
        top = sheet.cell(1, column, heading.format(hint=hint))
        top.font, top.alignment = Font(bold=True), _WRAPPED
        sheet.column_dimensions[top.column_letter].width = width
        for row, value in enumerate(rows.get(name, []), 2):
            _fill(sheet.cell(row, column), value)
    for row in range(2, len(rows) + 2):
        sheet[f"{_LABELS}{row}"].fill = PatternFill("solid", fgColor="FFF7D6")
    if choices:
        _offer(workbook, choices, hint, f"{_LABELS}2:{_LABELS}{len(rows) + 1}")
    workbook.save(file)


def _offer(workbook: Workbook, choices: Sequence[str], hint: str, cells: str) -> None:
    """From a hidden sheet, since a list in the rule itself cannot hold commas or much text."""
    listing = workbook.create_sheet("choices")
    listing.sheet_state = "hidden"
    for row, choice in enumerate(choices, 1):
        if re.fullmatch("0|[1-9][0-9]{0,8}", choice):  # typed, these become numbers
            listing.cell(row, 1, int(choice))
        else:
            _fill(listing.cell(row, 1), choice)
    rule = DataValidation(
        type="list",
        formula1=f"choices!$A$1:$A${len(choices)}",
        allow_blank=True,
        showErrorMessage=True,
        error=f"Choose from the list: {hint}. Leave it blank to skip the pair.",
    )
    rule.add(cells)
    workbook["review"].add_data_validation(rule)


def _fill(cell: Any, value: str | float) -> None:
    cell.alignment = _WRAPPED
    if isinstance(value, str):
        text_cell(cell, value)
    else:
        cell.value, cell.number_format = value, "0.00"
