"""Measures the sheets of an xlsx or xlsb workbook without loading them, and refuses the too large."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

from whyword.data.tables.limits import MAX_SHEET_CELLS, MAX_SPAN_PER_FILLED_CELL, SHEET_CELLS_HOWEVER_EMPTY
from whyword.errors import InputError

# The numbers of the records of an xlsb sheet that begin a row, and that hold a cell's value.
_ROW_RECORD, _VALUE_RECORDS = 0, range(2, 12)


def check_excel_sheets(archive: ZipFile) -> None:
    for name in archive.namelist():
        if found := re.fullmatch(r".*sheet.*\.(xml|bin)", name.lower()):
            with archive.open(name) as stream:
                _check(_xlsx_cells(stream) if found[1] == "xml" else _xlsb_cells(stream))


def far_cell(row: int, column: int) -> InputError:
    from xlrd.book import colname

    cell = f"{colname(column - 1)}{row}"
    return InputError(f"The cell {cell} lies far from its sheet's table. Clear it, or save the table as CSV.")


def require_few_cells(count: int) -> None:
    if count > MAX_SHEET_CELLS:
        raise InputError(f"A sheet spans over {MAX_SHEET_CELLS:,} cells. Save its table as CSV.")


def _check(cells: Iterator[tuple[int, int]]) -> None:
    count, lowest, rightmost = 0, (0, 0), (0, 0)
    for row, column in cells:
        count, lowest, rightmost = count + 1, max(lowest, (row, column)), max(rightmost, (column, row))
    span = lowest[0] * rightmost[0]
    if span > max(SHEET_CELLS_HOWEVER_EMPTY, MAX_SPAN_PER_FILLED_CELL * count):
        raise far_cell(*lowest) if lowest[0] > count else far_cell(rightmost[1], rightmost[0])
    require_few_cells(span)


def _xlsx_cells(stream: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Yields the row and the column of each cell with a value. Without a place, it follows the one before."""
    row = 0
    for _, element in iterparse(stream):
        if element.tag.rpartition("}")[2] == "row":
            row, column = int(element.get("r") or row + 1), 0
            for cell in element:
                place = re.fullmatch(r"([A-Z]+)([0-9]+)", cell.get("r", "").upper())
                column = _column_number(place[1]) if place else column + 1
                if len(cell):
                    yield int(place[2]) if place else row, column
            element.clear()


def _column_number(letters: str) -> int:
    return _column_number(letters[:-1]) * 26 + ord(letters[-1]) - ord("A") + 1 if letters else 0


def _xlsb_cells(stream: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Yields the same for a binary sheet, whose records are each a number, a length and that many bytes."""
    row = 0
    while stream.peek(1):  # type: ignore[attr-defined]
        record = _variable_integer(stream)
        position = int.from_bytes(stream.read(_variable_integer(stream))[:4], "little") + 1
        if record == _ROW_RECORD:
            row = position
        elif record in _VALUE_RECORDS:
            yield row, position


def _variable_integer(stream: IO[bytes]) -> int:
    """Reads up to four bytes of seven bits each. The eighth bit says that another byte follows."""
    value = 0
    for shift in range(0, 28, 7):
        byte = int.from_bytes(stream.read(1))
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
