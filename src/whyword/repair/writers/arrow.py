"""Writes Parquet and Arrow files back, with their columns' types and their metadata."""

from typing import Any

from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import Source
from whyword.errors import first_line
from whyword.repair.writers.base import Added, Changed, Writer, number_of, unwritable


class ArrowWriter(Writer):
    def __init__(self, file: InputFile, source: Source, layout: Layout) -> None:
        from pyarrow import ipc, parquet

        super().__init__(file, source, layout)
        with file.path.open("rb") as stream:
            self._new_file: Any
            if file.first_bytes.startswith(b"PAR1"):
                self._table, self._new_file = parquet.ParquetFile(stream).read(), parquet.ParquetWriter
            elif file.first_bytes.startswith(b"ARROW1"):
                self._table, self._new_file = ipc.open_file(stream).read_all(), ipc.new_file
            else:
                self._table, self._new_file = ipc.open_stream(stream).read_all(), ipc.new_stream

    def cell(self, position: int, column: str) -> Any:
        is_stored = column in self._table.column_names  # pandas stores only the range of a regular index
        return self._table[column][number_of(self.rows[position])].as_py() if is_stored else None

    def written(self, changed: Changed, added: Added, new_column: str | None) -> bytes:
        import pyarrow

        count = len(self._table)
        by_row = {number_of(self.rows[position]): edits for position, edits in changed.items()}
        by_row |= {row: edits for row, (_, edits) in enumerate(added, count)}
        try:
            table = pyarrow.concat_tables(
                [
                    self._table,
                    *(self._table.slice(number_of(self.rows[position]), 1) for position, _ in added),
                ]
            ).combine_chunks()
            if new_column:
                table = table.append_column(new_column, pyarrow.nulls(len(table), pyarrow.string()))
            for at, field in enumerate(table.schema):
                if any(field.name in edits for edits in by_row.values()):
                    values = enumerate(table[at].to_pylist())
                    edited = [by_row.get(row, {}).get(field.name, value) for row, value in values]
                    table = table.set_column(at, field, _array(edited, table[at].combine_chunks()))
            with self._new_file(sink := pyarrow.BufferOutputStream(), table.schema) as new:
                new.write_table(table)
        except (pyarrow.ArrowException, OverflowError) as error:
            raise unwritable(f"the new cells in this table's types ({first_line(error):.200})") from error
        return bytes(sink.getvalue())


def _array(values: list[Any], old: Any) -> Any:
    """Returns the values in the old column's type. A categorical column keeps the order of its categories."""
    import pyarrow

    if not pyarrow.types.is_dictionary(old.type):
        return pyarrow.array(values, old.type)
    categories = old.dictionary.to_pylist()
    return pyarrow.array([*categories, *values], old.type)[len(categories) :]
