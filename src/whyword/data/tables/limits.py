"""Sizes past which input is refused. All are far above real use."""

MOST_LINE_CHARACTERS = 16_000_000  # room for a pair of the longest texts, escaped
MOST_NESTING = 100
MOST_COLUMNS = 20_000
# JSON documents and workbooks cannot be streamed.
MOST_LOADED_BYTES = 500_000_000
MOST_SHEET_CELLS = 50_000_000
