"""The sizes above which input is refused. All are far above real use."""

MAX_LINE_CHARACTERS = 16_000_000  # enough for a pair of the longest texts with JSON's escapes
MAX_NESTING = 100
MAX_COLUMNS = 20_000
MAX_LOADED_BYTES = 500_000_000  # for JSON documents and workbooks, which cannot be streamed
MAX_SHEET_CELLS = 50_000_000
SHEET_CELLS_HOWEVER_EMPTY = 2_500_000  # a sheet that spans more is refused if it is nearly empty
MAX_SPAN_PER_FILLED_CELL = 20
MAX_EMPTY_COLUMNS = 100  # of a sheet, since every record repeats them
MAX_UNPACKED_BYTES = 10_000_000_000  # for a compressed table, and the files taken from a data set's archive
UNPACKED_BYTES_AT_ANY_RATIO = 250_000_000
MAX_PACKING_RATIO = 100  # real tables shrink 3 to 30 times, and a decompression bomb 1,000 times or more
