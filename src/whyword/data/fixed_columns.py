"""Tables whose columns are known beforehand: PMI tables and e-SNLI."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from whyword.data.archives import Files
from whyword.data.tables.formats import read_source
from whyword.data.tables.layout import Layout
from whyword.data.tables.names import key
from whyword.data.tables.rows import Row
from whyword.errors import InputError


def rows(files: Files, name: str, needed: Sequence[str], layout: Layout, notes: list[str]) -> Iterator[Row]:
    """The rows of data, with their cells as trimmed strings by `key` of the column. Adds to `notes`."""
    remarks: Counter[str] = Counter()
    with files.on_disk(name) as path:
        try:
            # Two names are enough to tell the header from a title above it.
            source = read_source(path, replace(layout, text_column=needed[0], label_column=needed[1]))
            keys = {column: key(column) for column in source.columns}
            if missing := [column for column in needed if key(column) not in keys.values()]:
                raise InputError(f"No column is named {missing[0]}. Give a table with {', '.join(needed)}.")
            for row in source.rows():
                remarks.update([row.remark] if row.remark else [])
                if row.is_data:
                    found = ((keys[column], (row.cells or {}).get(column)) for column in keys)
                    cells = {column: "" if cell is None else str(cell).strip() for column, cell in found}
                    yield Row(f"{row.place} of {name!r}", cells, row.error)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    notes += [f"{name}: {note}" for note in (*source.notes, *(f"{r}: {n:,}." for r, n in remarks.items()))]
