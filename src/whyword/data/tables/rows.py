"""The types that every format's reader returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

SAMPLE_ROWS = 200  # the delimiter, the header and the columns are chosen from this many rows

EMPTY = "Empty rows skipped"
CRLF = "Rows whose CRLF line breaks were read as LF, one character each"


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be used. `error` gives its place, the cause and the remedy."""

    id: str | int
    error: str


@dataclass(frozen=True)
class Row:
    """A row as the file has it. A row with neither cells nor an error is skipped, and its note says why."""

    place: str  # such as "Line 7"
    cells: Mapping[str, object] | None = None
    error: str | None = None
    note: str | None = None  # shown once for the file, with the number of rows that have it

    @property
    def is_data(self) -> bool:
        return self.cells is not None or self.error is not None


@dataclass(frozen=True)
class Source:
    """A file's column names, and a function that reads its rows from the start."""

    columns: Sequence[str]
    rows: Callable[[], Iterator[Row]]
    settings: Mapping[str, object]  # how the bytes are read; part of the table's digest
    notes: Sequence[str] = ()
    index: str | None = None  # the column with a data frame's index, which gives the ids if no other does
    is_frame: bool = False  # whether the rows are a data frame's, whose index is the obvious choice of ids
    files: Sequence[str] = ("",)  # for a folder, the relative names of the files that are read

    @cached_property
    def sample(self) -> list[Mapping[str, object]]:
        """The cells of the first rows."""
        rows = islice((row for row in self.rows() if row.is_data), SAMPLE_ROWS)
        return [row.cells for row in rows if row.cells]


def is_blank(cell: object) -> bool:
    """Tells whether a cell is None, white space or NaN, which data frames write for a missing value."""
    return cell is None or (isinstance(cell, str) and not cell.strip()) or cell != cell
