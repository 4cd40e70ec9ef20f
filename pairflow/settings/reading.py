"""How to read pair files, for the cases that a file does not settle by itself."""

from pairflow.settings.section import Section


class ReadSettings(Section):
    """Null means "work it out from the file"."""

    label_column: str | None = None
    """The name or 1-based number of the label column."""
