"""Writes CSV and TSV files back. A row that does not change keeps its bytes."""

import csv
import io
from contextlib import suppress
from itertools import pairwise, product
from typing import Any

from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import Source
from whyword.repair.writers.base import Added, Changed, Edits, TextFile, Writer, number_of, unwritable


class DelimitedWriter(Writer):
    def __init__(self, file: InputFile, source: Source, layout: Layout) -> None:
        super().__init__(file, source, layout)
        self._text, every = TextFile(file), list(source.rows())
        starts, lines = [*map(number_of, every), len(self._text.lines)], self._text.lines
        self._above = lines[: starts[0]]  # the header, and any title
        self._records = ["".join(lines[start:end]) for start, end in pairwise(starts)]
        self._places = [at for at, row in enumerate(every) if row.is_data]
        self._dialect = self._dialect_as_read()

    def cell(self, position: int, column: str) -> Any:
        return dict(zip(self.source.columns, self._cells(position, self._dialect), strict=False)).get(column)

    def written(self, changed: Changed, added: Added, new_column: str | None) -> bytes:
        above, records, width = list(self._above), list(self._records), len(self.source.columns)
        for position, edits in changed.items():
            ending = _split(records[self._places[position]])[1]
            records[self._places[position]] = self._line(self._edited(position, edits, 0)) + ending
        header = above[-1] if above and not above[-1].lower().lstrip('"').startswith("sep=") else None
        if header:
            width = max(width, len(_parsed(header, self._dialect)))
        new_rows = [self._edited(position, edits, width) for position, edits in added]
        if new_column:
            new_rows = [
                [*row[:width], edits[new_column]] for row, (_, edits) in zip(new_rows, added, strict=True)
            ]
            named = header and self._extended(header, new_column)
            above[-1:] = [named] if named else above[-1:]
            readable = {self._places[at] for at, row in enumerate(self.rows) if not row.error}
            for at, record in enumerate(records):
                if at in readable:
                    records[at] = self._extended(record, "")
                elif named and record.lstrip("\ufeff") == header:  # joined files repeat their header
                    records[at] = named
        return self._text.encoded([*above, *records], list(map(self._line, new_rows)))

    def _dialect_as_read(self) -> dict[str, Any]:
        """Returns the first of the csv module's settings under which each row has the reader's cells."""
        signs = [
            sign for sign in "".join([*self._above, self._records[self._places[0]]]) if not sign.isalnum()
        ]
        delimiters = [sign for sign in dict.fromkeys([*",\t;|", *signs]) if sign not in '"\r\n']
        for delimiter, quotechar, padded in product(delimiters, ('"', None), (False, True)):
            dialect = {
                "delimiter": delimiter,
                "quotechar": quotechar,
                "skipinitialspace": padded,
                "strict": True,
            }
            dialect["quoting"] = csv.QUOTE_MINIMAL if quotechar else csv.QUOTE_NONE
            with suppress(csv.Error, ValueError):
                if all(
                    [cell.replace("\r\n", "\n") for cell in self._cells(at, dialect)[: len(row.cells)]]
                    == list(row.cells.values())
                    for at, row in enumerate(self.rows)
                    if row.cells
                ):
                    return dialect
        raise unwritable("a file without columns, in which added rows cannot be marked")

    def _cells(self, position: int, dialect: dict[str, Any]) -> list[str]:
        return _parsed(self._records[self._places[position]], dialect)

    def _edited(self, position: int, edits: Edits, width: int) -> list[Any]:
        cells: list[Any] = self._cells(position, self._dialect)
        cells += [""] * (max(width, len(self.source.columns)) - len(cells))
        for at, column in enumerate(self.source.columns):
            cells[at] = edits.get(column, cells[at])
        return cells

    def _line(self, cells: list[Any]) -> str:
        csv.writer(line := io.StringIO(), **self._dialect).writerow(cells)
        return line.getvalue().removesuffix("\r\n")

    def _extended(self, record: str, cell: str) -> str:
        content, ending = _split(record)
        padding = " " * (self._dialect["skipinitialspace"] and bool(cell))
        return f"{content}{self._dialect['delimiter']}{padding}{cell}{ending}"


def _parsed(record: str, dialect: dict[str, Any]) -> list[str]:
    return next(csv.reader(io.StringIO(record.lstrip("\ufeff"), newline=""), **dialect))


def _split(record: str) -> tuple[str, str]:
    content = record.rstrip("\r\n")
    return content, record[len(content) :]
