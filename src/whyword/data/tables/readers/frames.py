"""Finds the rows in a JSON object that holds a data frame, in the forms that pandas writes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.header import is_number
from whyword.errors import InputError, listed

Frame = tuple[Sequence[object], str | None]  # the rows, and the column that holds the frame's index


def from_pandas(document: Mapping[str, Any], layout: Layout) -> Frame | None:
    """Reads the orients table, split, columns and index. Returns None for any other object."""
    match document:
        case {"schema": {"fields": list(), "primaryKey": [str(index)]}, "data": list(rows)}:
            return rows, index
        case {"columns": list(columns), "data": list(rows)} if all(isinstance(row, list) for row in rows):
            return _split([str(column) for column in columns], rows, document.get("index"))
    if not document or not all(isinstance(value, dict) for value in document.values()):
        return None
    inner = dict.fromkeys(name for value in document.values() for name in value)
    if not _are_columns(document, inner, layout):
        return _with_index(list(document.values()), list(document))
    by_index: dict[str, dict[str, object]] = {key: {} for key in inner}
    for column, cells in document.items():
        for key, value in cells.items():
            by_index[key][column] = value
    return _with_index(list(by_index.values()), list(by_index))


def from_lists(columns: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    """Reads an object that has a list of cells for each column."""
    if len({*map(len, columns.values())}) > 1:
        lengths = listed(f"{name!r:.40} has {len(cells):,}" for name, cells in columns.items())
        raise InputError(f"The JSON's lists differ in length ({lengths}). Give each a cell for every row.")
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _split(columns: Sequence[str], data: Sequence[Sequence[object]], index: object) -> Frame:
    if len(set(columns)) < len(columns):
        raise InputError("Several of the JSON's 'columns' have the same name. Rename all but one.")
    fits = index is None or (isinstance(index, list) and len(index) == len(data))
    if not fits or any(len(cells) != len(columns) for cells in data):
        raise InputError("The JSON's 'data' does not fit its 'columns' and 'index'. Export it again.")
    rows = [dict(zip(columns, cells, strict=True)) for cells in data]
    return _with_index(rows, index) if isinstance(index, list) else (rows, None)


def _with_index(rows: Sequence[dict[str, object]], index: Sequence[object]) -> Frame:
    is_taken = any(names.key(name) == "index" for row in rows for name in row)
    column = names.PANDAS_INDEX[0] if is_taken else "index"
    for row, key in zip(rows, index, strict=True):
        row[column] = str(key) if isinstance(key, list) else key  # an index may have several levels
    return rows, column


def _are_columns(outer: Collection[str], inner: Collection[str], layout: Layout) -> bool:
    """Tells whether the outer keys of an object of objects name the columns, and the inner ones the rows."""
    given, known = {names.key(name.partition(".")[0]) for name in layout.named_columns()}, names.known(layout)
    first, second = (
        (
            any(names.key(key) in given and not key.isdecimal() for key in keys),
            any(names.key(key) in known for key in keys),
            not all(map(is_number, keys)),
            layout.text_column in keys,
        )
        for keys in (outer, inner)
    )
    if first == second:
        raise InputError(
            f"Either {listed(map(repr, outer), 3):.80} or {listed(map(repr, inner), 3):.80} could be the "
            "JSON's columns. Name the column of texts with --text-column, or save an array of objects."
        )
    return first > second
