"""Reads the tables whose column names are fixed: PMI tables and e-SNLI."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from whyword.data.archives import Files
from whyword.data.tables.formats import read_source
from whyword.data.tables.layout import Layout
from whyword.data.tables.names import key
from whyword.data.tables.readers.unpacking import unpacked
from whyword.data.tables.rows import Row
from whyword.data.tables.table import naming_file
from whyword.errors import InputError


def rows(files: Files, name: str, needed: Sequence[str], layout: Layout, notes: list[str]) -> Iterator[Row]:
    """Yields the rows of data, with each cell as a trimmed string under its column's key. Extends `notes`."""
    counts: Counter[str] = Counter()
    with naming_file(name), ExitStack() as cleanup:
        # Two names are enough to tell the header from a title above it.
        layout = replace(layout, text_column=needed[0], label_column=needed[1])
        source = read_source(unpacked(files.paths[name], cleanup)[0], layout)
        keys = {column: key(column) for column in source.columns}
        if missing := [column for column in needed if key(column) not in keys.values()]:
            raise InputError(f"No column is named {missing[0]}. Give a table with {', '.join(needed)}.")
        for row in source.rows():
            counts.update([row.note] if row.note else [])
            if row.is_data:
                found = ((keys[column], (row.cells or {}).get(column)) for column in keys)
                cells = {column: "" if cell is None else str(cell).strip() for column, cell in found}
                yield Row(f"{row.place} of {name!r}", cells, row.error)
    notes += [f"{name}: {note}" for note in (*source.notes, *(f"{n}: {c:,}." for n, c in counts.items()))]
