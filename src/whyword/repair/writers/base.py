"""What the writers of all formats share."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import Row, Source
from whyword.errors import InputError

Edits = Mapping[str, Any]  # new cells by column, in the types that the file stores
Changed = Mapping[int, Edits]  # by the row's position among the rows of data
Added = Sequence[tuple[int, Edits]]  # each is an edited copy of the row at that position


class Writer:
    """Holds a file's content. Making one raises InputError if the file cannot be written back."""

    def __init__(self, file: InputFile, source: Source, layout: Layout) -> None:
        self.file, self.source = file, source
        self.rows = list(source.data())

    def cell(self, position: int, column: str) -> Any:
        """Returns a cell as the file stores it."""
        return (self.rows[position].cells or {}).get(column)

    def written(self, changed: Changed, added: Added, new_column: str | None) -> bytes:
        """Returns the new file. Only added rows have a value in the `new_column`."""
        raise NotImplementedError


def number_of(row: Row) -> int:
    """Returns the row's first line, or its place in an array or a sheet, counted from 0."""
    return int(row.place.rpartition(" ")[2]) - 1


def unwritable(what: str) -> InputError:
    return InputError(f"A repair cannot write {what}. Save the rows as CSV, JSON Lines or Parquet.")


class TextFile:
    """The lines of a text file, each with its ending, and without the file's byte order mark."""

    def __init__(self, file: InputFile) -> None:
        self._encoding = file.encoding
        with file.path.open(encoding=self._encoding, newline="") as opened:
            self.lines = opened.readlines()
        self._mark = "\ufeff" * self.lines[0].startswith("\ufeff")
        self.lines[0] = self.lines[0].removeprefix(self._mark)
        self.ending = found[0] if (found := re.search(r"[\r\n]+\Z", self.lines[0])) else "\n"

    def encoded(self, parts: Sequence[str], added: Sequence[str] = ()) -> bytes:
        """Joins the parts, and puts each added row on a line below them."""
        text = self._mark + "".join(parts)
        text += self.ending * bool(added and not text.endswith(("\n", "\r")))
        try:
            return (text + "".join(row + self.ending for row in added)).encode(self._encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"A new row has {error.object[error.start : error.end]!r:.40}, which the file's encoding "
                f"({self._encoding}) lacks. Save the file as UTF-8."
            ) from None
