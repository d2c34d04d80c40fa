"""What every format's reader hands over."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

SAMPLE_ROWS = 200

EMPTY = "Empty rows skipped"
CRLF = "Rows whose CRLF line breaks were read as LF, one character each"


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be used. `error` gives its place, the cause and the remedy."""

    id: str | int
    error: str


@dataclass(frozen=True)
class Row:
    """A row as the file has it. With neither cells nor an error it is no data, and its remark says why."""

    place: str  # "Line 7"
    cells: Mapping[str, object] | None = None
    error: str | None = None
    remark: str | None = None  # counted, and told once for the file

    @property
    def is_data(self) -> bool:
        return self.cells is not None or self.error is not None


@dataclass(frozen=True)
class Source:
    columns: Sequence[str]
    rows: Callable[[], Iterator[Row]]
    settings: Mapping[str, object]  # whatever was decided about the bytes, for the digest
    notes: Sequence[str] = field(default_factory=tuple)


def is_blank(cell: object) -> bool:
    """Whether a cell holds nothing. Data frames write a missing value as NaN."""
    return cell is None or (isinstance(cell, str) and not cell.strip()) or cell != cell
