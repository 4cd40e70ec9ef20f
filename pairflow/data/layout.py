"""How a file or a DataFrame is read, worked out once from its first rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from pairflow.data.cell_kinds import column_kind, fits
from pairflow.data.columns import ColumnFinder, Columns
from pairflow.data.faq_columns import FaqColumnFinder
from pairflow.data.header import Body, find_body
from pairflow.data.table import Reading, Row, Table
from pairflow.errors import InputError


@dataclass(frozen=True)
class Layout:
    reading: Reading
    table: Table
    body: Body
    columns: Columns

    @property
    def is_review(self) -> bool:
        return self.table.is_review

    def roles(self) -> dict[str, str | None]:
        """The name, or else the 1-based number, of the column in each role."""
        names = dict(enumerate(self.body.names))
        places = zip(("text_a", "text_b"), self.columns.texts, strict=False)
        return {
            role: None if index is None else names.get(index) or str(index + 1)
            for role, index in [*places, ("id", self.columns.id), ("label", self.columns.label)]
        }

    def to_json(self) -> dict[str, object]:
        keys = ("format", "encoding", "separator", "sheet")
        start = {"title_rows": self.body.titles, "header": bool(self.body.names)}
        found = {"columns": self.roles(), "passed_over": self.reading.passed_over}
        return {key: getattr(self.table, key) for key in keys} | start | found

    def __str__(self) -> str:
        """Quotes the names of columns and sheets."""
        table, (*texts, id_column, label) = self.table, self.roles().values()
        parts = [
            table.format,
            table.encoding,
            table.format == "csv" and f"separated by {table.separator!r}",
            table.sheet and f"sheet {table.sheet!r}",
            not self.body.names and "no header",
            f"texts in columns {' and '.join(map(str, texts))}",
            f"labels in column {label}" if label else "no labels",
            f"ids in column {id_column}" if id_column else "row numbers as ids",
        ]
        return ", ".join(str(part) for part in parts if part)


def find_layout(table: Table, reading: Reading) -> tuple[Layout, Iterator[Row]]:
    """The layout, and the rows of data."""
    is_one = len(table.sheets) < 2
    bodies = [find_body(table.rows, reading, table.names)] if is_one else _sheets(table, reading)
    cells = next((body.cells for body in bodies if any(body.cells)), bodies[0].cells)
    kind = FaqColumnFinder if reading.faq else ColumnFinder
    finder = kind(reading, bodies[0].names, cells, bool(table.separator))
    columns = finder.find() if cells else Columns(list(range(reading.texts)))
    return Layout(reading, table, bodies[0], columns), chain(*(body.rows for body in bodies))


def _sheets(table: Table, reading: Reading) -> list[Body]:
    """Sheets are one table if they have the same names, or go on with the same kinds of cells."""
    (number, rows), *others = table.sheets.items()
    with suppress(InputError):
        first = find_body(rows, reading, place=f" of sheet {number}")
        more = [find_body(rows, reading, None, first.names, f" of sheet {n}") for n, rows in others]
        if all(_continues(first, body) for body in more):
            return [first, *more]
    option = reading.settings.option("sheet")
    cause = f"it is not clear that its sheets are one table. Read one at a time with {option}."
    raise reading.refusal(cause, note=f"The sheets are: {table.sheet}.")


def _continues(first: Body, later: Body) -> bool:
    kinds = (map(column_kind, body.cells) for body in (first, later))
    return later.names == first.names if later.names else all(map(fits, *kinds, strict=False))
