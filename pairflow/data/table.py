"""What every source is turned into: rows of text cells, each with its line number."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from pairflow.data.labels import LabelKind
from pairflow.data.lines import PADDING
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

SAMPLE_ROWS = 1_000
_SAMPLE_CHARACTERS = 1_000_000

# In place of its cells, a row that could not be parsed has the reason.
Row = tuple[int, list[str] | str]


class FaqColumns(NamedTuple):
    """The names or numbers that the user gave."""

    entry_column: str | None = None
    wording_columns: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Reading:
    """One source being read: what is wanted of it, and what has been passed over."""

    location: str
    settings: ReadSettings
    labelled: bool = False
    kind: LabelKind = "binary"
    texts: int = 2
    """In each row: 1 for a list of questions."""
    column: str | None = None
    """The name or number of such a list's column."""
    faq: FaqColumns | None = None
    """Set if that list is an FAQ, whose entries may have more wordings."""
    _passed: dict[str, list[str]] = field(default_factory=dict)

    @property
    def text_columns(self) -> list[str]:
        given = self.settings.text_columns if self.texts == 2 else self.column and [self.column]
        return list(given or ())

    @property
    def text_option(self) -> str:
        return self.option("text_columns" if self.texts == 2 else "column")

    def option(self, setting: str) -> str:
        """How the user can give it here."""
        option = self.settings.option(setting)
        is_argument = setting in FaqColumns._fields and not option.startswith("--")
        return f"the argument faq_{setting}" if is_argument else option

    def binds(self, setting: str) -> bool:
        is_column = setting == "text_columns" and self.texts == 1
        is_column |= setting in FaqColumns._fields
        return is_column or self.settings.binds(setting, labelled=self.labelled)

    def refusal(
        self, cause: str, line: int = 0, note: str = "", error: type[InputError] = InputError
    ) -> InputError:
        """Only the note may quote the file: messages are stored, and notes are only shown."""
        refusal = error(f"{self.location}{f', line {line}' if line else ''}: {cause}")
        if note:
            refusal.add_note(note)
        return refusal

    def pass_over(self, what: str, number: int) -> None:
        """`what` has {} for the numbers of the lines or sheets."""
        self._passed.setdefault(what, []).append(str(number))

    @property
    def passed_over(self) -> list[str]:
        return [
            what.format(", ".join(at[:5]) + f" and {len(at) - 5:,} more" * (len(at) > 5))
            for what, at in self._passed.items()
        ]


@dataclass(frozen=True)
class Table:
    format: str
    rows: Iterator[Row]
    names: list[str] | None = None
    """The column names, in formats that keep them apart from the rows."""
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: Mapping[int, Iterator[Row]] = field(default_factory=dict)
    """A workbook's rows, by the number of their sheet."""
    is_review: bool = False
    """A workbook from `pairflow review`: no setting describes it, and labels may be left blank."""
    expected_rows: Callable[[int], int] | None = None
    """From the rows read so far, about how many there are in all."""


def sample_rows(rows: Iterator[Row]) -> tuple[list[int], list[list[str]], Iterator[Row]]:
    """The lines and stripped cells of the first well-formed rows, and then all rows again."""
    taken: list[Row] = []
    size = 0
    for row in rows:
        taken.append(row)
        size += len(row[1]) + sum(map(len, row[1]))
        if len(taken) == SAMPLE_ROWS or size > _SAMPLE_CHARACTERS:
            break
    sample = {line: cells for line, cells in taken if not isinstance(cells, str)}
    stripped = [[cell.strip(PADDING) for cell in cells] for cells in sample.values()]
    return list(sample), stripped, chain(taken, rows)


def faq_cell_text(value: object) -> str:
    """As `cell_text`, but a list, such as an entry's wordings, has an item on each line."""
    if isinstance(value, list | tuple | np.ndarray):
        return "\n".join(filter(None, map(cell_text, value)))
    return cell_text(value)


def cell_text(value: object) -> str:
    """A value as its user sees it: an id that was stored as 2.027e11 has all its digits."""
    if isinstance(value, (str, int)):
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        return f"{Decimal(str(value)).normalize():f}"
    if isinstance(value, bytes):
        return value.decode(errors="pairflow")
    return "" if isinstance(value, dict | list) or pd.isna(value) is True else str(value)
