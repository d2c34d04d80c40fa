"""Reads one sheet of a workbook (xlsx, xlsb, xls or ods), with each cell as text."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import time
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MAX_EMPTY_COLUMNS, MAX_LOADED_BYTES
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.readers.header import Line, grid_source, known_header, sample_of
from whyword.data.tables.readers.workbooks import extent, open_document
from whyword.data.tables.rows import Source
from whyword.errors import InputError, first_line, unknown

Rows = Iterable[tuple[int, Sequence[object]]]  # each with its number, from 1. Empty ones may be left out


def read(file: InputFile, layout: Layout) -> Source:
    sheets = _sheets(file.path, layout.sheet)
    filled = [name for name, lines in sheets.items() if lines]
    fitting = [name for name in filled if known_header(sample_of(sheets[name]), layout)]
    if len(filled) > 1 and len(fitting) != 1:
        raise InputError(f"The workbook has several sheets ({', '.join(filled)}). Choose one with --sheet.")
    name = next(iter(fitting or filled), "")
    notes = [f"Only the sheet {name!r} was read. Choose another with --sheet."] if len(filled) > 1 else []
    lines = _equally_wide(sheets.get(name, ()))
    return grid_source(lambda: lines, layout, notes, delimited=False)


def _sheets(path: Path, wanted: str | None) -> dict[str, list[Line]]:
    """Returns the rows that are not empty, of the wanted sheet or else of all."""
    try:
        sheets = _opened(path)
        names = list(sheets)
        if wanted is not None:
            names = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
            if not names:
                raise unknown("--sheet", wanted, sheets)
        return {name: list(_lines(sheets[name])) for name in names}
    except InputError:
        raise
    except Exception as error:  # for a damaged file, xlrd raises whatever its parsing runs into
        raise InputError(
            f"The file is not a readable workbook ({first_line(error):.200}). "
            "Save it as xlsx without a password, or name its format with --input-format."
        ) from None


def _opened(path: Path) -> Mapping[str, Rows]:
    """Returns each sheet's rows, which are read only when they are iterated.

    Calamine holds every cell of a sheet's rectangle, and aborts the process if they do not fit. For xls and
    ods it does so on opening the file, so it reads only xlsx and xlsb, whose sheets are measured first.
    """
    import xlrd
    from python_calamine import CalamineWorkbook

    if not is_zipfile(path) or xlrd.inspect_format(path) == "xls":
        old = xlrd.open_workbook(file_contents=path.read_bytes(), logfile=io.StringIO(), ragged_rows=True)
        return {sheet.name: _xls_rows(sheet) for sheet in old.sheets()}
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_LOADED_BYTES:
            raise InputError(f"The workbook unpacks to over {MAX_LOADED_BYTES:,} bytes. Save it as CSV.")
        if "content.xml" in archive.namelist():
            return open_document.sheets(archive)
        extent.check_excel_sheets(archive)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    return {name: _calamine_rows(book, name) for name in book.sheet_names}


def _calamine_rows(book: Any, name: str) -> Rows:
    rows = enumerate(book.get_sheet_by_name(name).to_python(skip_empty_area=False), 1)
    yield from ((number, row) for number, row in rows if row.count("") < len(row))


def _xls_rows(sheet: Any) -> Rows:
    import xlrd

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, sheet.book.datemode)
            return moment.time() if cell.value < 1 else moment.date() if moment.time() == time() else moment
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return "" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    return ((number, list(map(value, row))) for number, row in enumerate(sheet.get_rows(), 1) if row)


def _lines(rows: Rows) -> Iterator[Line]:
    for number, row in rows:
        cells = list(map(_text, row))
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Line(number, cells)


def _equally_wide(lines: Sequence[Line]) -> list[Line]:
    width = max((len(line.cells) for line in lines), default=0)
    if width - len({at for line in lines for at, cell in enumerate(line.cells) if cell}) > MAX_EMPTY_COLUMNS:
        raise extent.far_cell(next(line.number for line in lines if len(line.cells) == width), width)
    return [Line(line.number, [*line.cells, *[""] * (width - len(line.cells))]) for line in lines]


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
