"""How a file is read, worked out once from its first rows."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import dropwhile

from pairflow.data.columns import ColumnFinder, Columns
from pairflow.data.header import find_start, usual_width
from pairflow.data.labels import LabelKind
from pairflow.data.limits import MAX_COLUMNS
from pairflow.data.table import Row, Table, sample_rows
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings


@dataclass(frozen=True)
class Layout:
    location: str
    format: str
    encoding: str | None
    separator: str | None
    sheet: str | None
    title_rows: int
    names: list[str]
    """Empty if the table has no header."""
    width: int
    columns: Columns
    is_review: bool

    def roles(self) -> dict[str, str | None]:
        """The name, or else the 1-based number, of the column in each role."""
        names = dict(enumerate(self.names))
        return {
            role: None if index is None else names.get(index) or str(index + 1)
            for role, index in asdict(self.columns).items()
        }

    def to_json(self) -> dict[str, object]:
        return {
            "format": self.format,
            "encoding": self.encoding,
            "separator": self.separator,
            "sheet": self.sheet,
            "title_rows": self.title_rows,
            "header": bool(self.names),
            "columns": self.roles(),
        }

    def __str__(self) -> str:
        roles = self.roles()
        parts = [
            self.format,
            self.encoding,
            self.format == "csv" and f"separated by {self.separator!r}",
            self.sheet and f"sheet {self.sheet!r}",
            self.title_rows and f"title rows skipped: {self.title_rows}",
            not self.names and "no header",
            f"texts in columns {roles['text_a']} and {roles['text_b']}",
            f"labels in column {roles['label']}" if roles["label"] else "no labels",
            f"ids in column {roles['id']}" if roles["id"] else "row numbers as ids",
        ]
        return ", ".join(str(part) for part in parts if part)


def find_layout(
    table: Table, location: str, settings: ReadSettings, *, labelled: bool, kind: LabelKind
) -> tuple[Layout, Iterator[Row]]:
    """The layout, and the table's rows from the first pair on."""
    sample, rows = sample_rows(table.rows)
    names, title_rows = table.names or [], 0
    if max(len(names), usual_width([cells for _, cells in sample])) > MAX_COLUMNS:
        raise InputError(
            f"{location} has more than the limit of {MAX_COLUMNS:,} columns. "
            "Check that the file has one pair on each line."
        )
    if sample and not names:
        start = find_start(sample, location, settings, labelled)
        title_rows = start.title_rows
        names = sample[title_rows][1] if start.has_header else []
        if skipped := title_rows + start.has_header:
            last_skipped, sample = sample[skipped - 1][0], sample[skipped:]
            rows = dropwhile(lambda row: row[0] <= last_skipped, rows)
    data = [cells for _, cells in sample]
    width = len(names) or usual_width(data)
    if table.format == "xlsx":  # its rows end at their last filled cell
        width = max(map(len, [names, *data]))
    if names or data:
        whole = [cells for cells in data if len(cells) == width or table.format == "xlsx"] or data
        by_column = [[row[i] if i < len(row) else "" for row in whole] for i in range(width)]
        columns = ColumnFinder(location, names, by_column, settings, labelled, kind).find()
    else:
        width, columns = 2, Columns(0, 1, None, None)
    described = (table.format, table.encoding, table.separator, table.sheet)
    return Layout(location, *described, title_rows, names, width, columns, table.is_review), rows
