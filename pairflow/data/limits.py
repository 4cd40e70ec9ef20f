"""The limits on input, each far above what real questions need."""

MAX_TEXT_CHARACTERS = 10_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_COLUMNS = 1_000

# These two kinds of file cannot be read in a stream.
MAX_JSON_OBJECT_CHARACTERS = 30_000_000
MAX_WORKBOOK_BYTES = 500_000_000
