"""What every file format is turned into: rows of text cells, each with its line number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from pairflow.data.lines import PADDING

SAMPLE_ROWS = 1_000
SAMPLE_CHARACTERS = 1_000_000

# In place of its cells, a row that could not be parsed has the reason.
Row = tuple[int, list[str] | str]


@dataclass(frozen=True)
class Table:
    format: str
    rows: Iterator[Row]
    names: list[str] | None = None
    """The column names, in formats that keep them apart from the rows."""
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    is_review: bool = False
    """A workbook from `pairflow review`: no setting describes it, and labels may be left blank."""
    expected_rows: Callable[[int], int] | None = None
    """From the rows read so far, about how many there are in all."""


def sample_rows(rows: Iterator[Row]) -> tuple[list[tuple[int, list[str]]], Iterator[Row]]:
    """The first well-formed rows, stripped, and then all rows again from the start."""
    taken: list[Row] = []
    size = 0
    for row in rows:
        taken.append(row)
        size += len(row[1]) + sum(map(len, row[1]))
        if len(taken) == SAMPLE_ROWS or size > SAMPLE_CHARACTERS:
            break
    sample = [
        (line, [cell.strip(PADDING) for cell in cells])
        for line, cells in taken
        if not isinstance(cells, str)
    ]
    return sample, chain(taken, rows)
