"""The limits on input and output. Those on input are far above what real questions need."""

from pairflow.errors import InputError

MAX_TEXT_CHARACTERS = 10_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_COLUMNS = 1_000

# These two kinds of file cannot be read in a stream.
MAX_JSON_OBJECT_CHARACTERS = 30_000_000
MAX_WORKBOOK_BYTES = 500_000_000

MAX_EXCEL_ROWS = 1_048_575  # below the header


def require_excel_room(rows: int) -> None:
    if rows > MAX_EXCEL_ROWS:
        raise InputError(
            f"The output would have more than the {MAX_EXCEL_ROWS:,} rows that Excel holds. "
            "End its name with .csv or .parquet, or split the input."
        )
