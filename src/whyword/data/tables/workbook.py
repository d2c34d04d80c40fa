"""Reads one sheet of a workbook (xlsx, xls or ods), with each cell as text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as ZlibError

from whyword.data.tables.decoding import InputFile
from whyword.data.tables.header import Line, grid_source, known_header, sample_of
from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MAX_LOADED_BYTES, MAX_SHEET_CELLS
from whyword.data.tables.rows import Source
from whyword.errors import InputError, first_line, unknown


def read(file: InputFile, layout: Layout) -> Source:
    sheets = _sheets(file.path, layout.sheet)
    filled = [name for name, lines in sheets.items() if any(line.filled for line in lines)]
    fitting = [name for name in filled if known_header(sample_of(sheets[name]), layout)]
    if len(filled) > 1 and len(fitting) != 1:
        raise InputError(f"The workbook has several sheets ({', '.join(filled)}). Choose one with --sheet.")
    name = next(iter(fitting or filled), "")
    notes = [f"Only the sheet {name!r} was read. Choose another with --sheet."] if len(filled) > 1 else []
    lines = sheets.get(name, ())
    return grid_source(lambda: iter(lines), layout, {"format": "xlsx", "sheet": name}, notes, delimited=False)


def _sheets(path: Path, wanted: str | None) -> dict[str, Sequence[Line]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if wanted is not None:
            names = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
            if not names:
                raise unknown("--sheet", wanted, book.sheet_names)
        grids = {name: _grid(book.get_sheet_by_name(name)) for name in names}
    except (CalamineError, BadZipFile, ZlibError, EOFError, NotImplementedError) as error:
        raise InputError(
            f"The file is not a readable workbook ({first_line(error)}). "
            "Save it as xlsx without a password, or name its format with --input-format."
        ) from None
    return {
        name: [Line(number, [_text(cell) for cell in row]) for number, row in enumerate(grid, 1)]
        for name, grid in grids.items()
    }


def _check_size(path: Path) -> None:
    """Refuses a workbook that is too large, since Calamine aborts the process if a sheet does not fit."""
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_LOADED_BYTES:
            raise InputError(f"The workbook unpacks to over {MAX_LOADED_BYTES:,} bytes. Save it as CSV.")
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                rows = columns = 0
                for cell in re.finditer(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>', archive.read(member)):
                    column = sum((letter - 64) * 26**power for power, letter in enumerate(cell[1][::-1]))
                    rows, columns = max(rows, int(cell[2])), max(columns, column)
                _check_span(rows, columns)


def _check_span(rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(f"A sheet spans over {MAX_SHEET_CELLS:,} cells. Clear the cells far from its table.")


def _grid(sheet: Any) -> Sequence[Sequence[object]]:
    last_row, last_column = sheet.end or (0, 0)
    _check_span(last_row + 1, last_column + 1)
    return list(sheet.to_python(skip_empty_area=False))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
