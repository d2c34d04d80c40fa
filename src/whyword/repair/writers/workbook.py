"""Writes an xlsx workbook back, with openpyxl. Its other sheets and its cells' formats stay."""

import io
from importlib.util import find_spec
from typing import Any
from zipfile import ZipFile, is_zipfile

from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import Source
from whyword.errors import InputError
from whyword.repair.writers.base import Added, Changed, Edits, Writer, number_of, unwritable

_LOST = "xl/drawings/drawing", "xl/vbaProject", "xl/tables/"  # openpyxl would drop them, or not extend them


class WorkbookWriter(Writer):
    def __init__(self, file: InputFile, source: Source, layout: Layout) -> None:
        super().__init__(file, source, layout)
        members: list[str] = []
        if is_zipfile(file.path):
            with ZipFile(file.path) as archive:
                members = archive.namelist()
        if "xl/workbook.xml" not in members:
            raise unwritable("a workbook other than xlsx")
        if find_spec("openpyxl") is None:
            raise InputError("Writing a workbook needs openpyxl. Install it with: pip install openpyxl")
        import openpyxl  # type: ignore[import-untyped]

        self._book = openpyxl.load_workbook(io.BytesIO(file.path.read_bytes()), rich_text=False)
        # A formula would lose its stored value, which is all that a training program reads.
        has_formulas = any(cell.data_type == "f" for sheet in self._book for row in sheet for cell in row)
        if has_formulas or any(name.startswith(_LOST) for name in members):
            raise unwritable("a workbook with formulas, charts, pictures, macros or formatted tables")
        wanted = layout.sheet and layout.sheet.strip().casefold()
        sheets = [
            s for s in self._book if wanted in (None, s.title.strip().casefold()) and self._holds_rows(s)
        ]
        if len(sheets) != 1:
            raise InputError("It is unclear which sheet holds the training rows. Name it with --sheet.")
        self._sheet = sheets[0]

    def cell(self, position: int, column: str) -> Any:
        return self._sheet.cell(
            number_of(self.rows[position]) + 1, self.source.columns.index(column) + 1
        ).value

    def written(self, changed: Changed, added: Added, new_column: str | None) -> bytes:
        columns = [*self.source.columns, *([new_column] if new_column else [])]
        every = [number_of(row) + 1 for row in self.source.rows()]
        above = (row for row in range(every[0] - 1, 0, -1) if any(c.value for c in self._sheet[row]))
        if new_column and (header := next(above, None)):
            self._sheet.cell(header, len(columns), new_column)

        def write(row: int, edits: Edits) -> None:
            for column, value in edits.items():
                cell = self._sheet.cell(row, columns.index(column) + 1)
                cell.value = value
                cell.data_type = "s" if isinstance(value, str) else cell.data_type  # "=" starts no formula

        for row, (position, edits) in enumerate(added, every[-1] + 1):
            write(row, {column: self.cell(position, column) for column in self.source.columns} | dict(edits))
        for position, edits in changed.items():
            write(number_of(self.rows[position]) + 1, edits)
        self._book.save(content := io.BytesIO())
        return content.getvalue()

    def _holds_rows(self, sheet: Any) -> bool:
        """Tells whether the sheet has the longest cell of the reader's last row, in that row."""
        last = self.rows[-1]
        longest = max(map(str, (last.cells or {}).values()), key=len).split()
        return number_of(last) < sheet.max_row and any(
            str(cell.value).split() == longest for cell in sheet[number_of(last) + 1]
        )
