"""The types that every format's reader returns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from whyword.errors import InputError

Cells = Mapping[str, object]  # by column

SAMPLE_ROWS = 200  # the delimiter, the header and the columns are chosen from this many rows

EMPTY = "Empty rows skipped"
NO_MESSAGES = "Spans without gen_ai.input.messages skipped"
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
    cells: Cells | None = None
    error: str | None = None
    note: str | None = None  # shown once for the file, with the number of rows that have it

    @property
    def is_data(self) -> bool:
        return self.cells is not None or self.error is not None

    def checked(self) -> Cells:
        """Returns the cells, or raises the row's error."""
        if self.error:
            raise InputError(self.error)
        return self.cells or {}


@dataclass(frozen=True)
class Source:
    """A file's column names, and a function that reads its rows from the start."""

    columns: Sequence[str]
    rows: Callable[[], Iterable[Row]]
    notes: Sequence[str] = ()
    index: str | None = None  # the column with a data frame's index, which gives the ids if no other does
    is_frame: bool = False  # whether the rows are a data frame's, whose index is the obvious choice of ids
    is_sparse: bool = False  # whether a column that has no value may be left out, as in JSON
    pads_objects: bool = False  # whether an object has null for each key that only others have, as in Arrow

    def data(self) -> Iterator[Row]:
        return (row for row in self.rows() if row.is_data)

    def cells(self) -> Iterator[Cells]:
        return (row.cells for row in self.rows() if row.cells)

    @cached_property
    def sample(self) -> list[Cells]:
        """The cells of the first rows."""
        return [row.cells for row in islice(self.data(), SAMPLE_ROWS) if row.cells]


def counted(counts: Mapping[str, int]) -> list[str]:
    """Returns each note that applies to some rows, with their number."""
    return [f"{note}: {count:,}." for note, count in counts.items() if count]


def is_blank(cell: object) -> bool:
    """Tells whether a cell is None, white space or NaN, which data frames write for a missing value."""
    return cell is None or (isinstance(cell, str) and not cell.strip()) or cell != cell
