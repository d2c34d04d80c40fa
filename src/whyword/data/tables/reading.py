"""One way to read a table: its rows, the columns chosen from them, and the digest of both."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from whyword.data.tables import names
from whyword.data.tables.columns import Columns, choose_columns, matching
from whyword.data.tables.layout import Layout
from whyword.data.tables.lookup import cell
from whyword.data.tables.rows import Source
from whyword.errors import InputError


@dataclass(frozen=True)
class Reading:
    source: Source
    columns: Columns
    notes: Sequence[str]

    @classmethod
    def of(cls, source: Source, layout: Layout, annotations: bool) -> Self:
        if not any(row.is_data for row in source.rows()):
            raise InputError("There are no rows of data. Give a file with at least one text.")
        columns, notes = choose_columns(source, layout, annotations=annotations)
        if columns.id and columns.id == source.index and layout.id_column is None and counts_rows(source):
            columns = replace(columns, id=None)  # the ids are the same, so the digest should be too
        return cls(source, columns, [*source.notes, *notes])

    def digest(self, content: bytes) -> str:
        """Returns a SHA-256 of this reading and of the bytes that `content_of` describes."""
        # Columns that release 0.1.0 did not know count only when they are named, so that its runs resume.
        columns = {
            role: name
            for role, name in asdict(self.columns).items()
            if name is not None or role not in ("answer", "focus", "marks")
        }
        settings = json.dumps({**self.source.settings, **columns}, sort_keys=True)
        return hashlib.sha256(settings.encode() + content).hexdigest()


def content_of(path: Path, source: Source) -> bytes:
    """Returns the relative name and the SHA-256 of each file that is read."""
    parts = []
    for name in source.files:
        with (path / name).open("rb") as file:
            parts.append(json.dumps(name).encode() + hashlib.file_digest(file, "sha256").digest())
    return b"".join(parts)


def counts_rows(source: Source) -> bool:
    """Tells whether an index that has no usual name for ids is just the rows' positions."""
    if matching([source.index or ""], names.ID):
        return False
    rows = (row.cells or {} for row in source.rows() if row.is_data)
    return all(str(cell(cells, source.index)) == str(position) for position, cells in enumerate(rows))
