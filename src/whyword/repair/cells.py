"""Reads and sets a row's cells by the names that the table reader uses, which may be dotted paths."""

import copy
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

from whyword.data.tables import names
from whyword.repair.writers.base import Writer


def value_of(writer: Writer, position: int, column: str) -> Any:
    """Returns the cell as the file stores it, or None if the row has none."""
    top, *rest = _path(writer.rows[position].cells, column) or [column]
    return reduce(getitem, rest, writer.cell(position, top))


def edits_for(writer: Writer, position: int, values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the new cells of the row's own columns. An object that holds a changed member is copied."""
    edits: dict[str, Any] = {}
    for column, value in values.items():
        *way, last = _path(writer.rows[position].cells, column) or [column]
        if way and way[0] not in edits:
            edits[way[0]] = copy.deepcopy(writer.cell(position, way[0]))
        reduce(getitem, way, edits)[last] = value
    return edits


def _path(value: object, column: str) -> list[Any] | None:
    """Returns the keys that lead to a column. The longest name that fits is taken, in any spelling."""
    members: Mapping[Any, Any] = dict(enumerate(value)) if isinstance(value, list) else {}
    members = value if isinstance(value, Mapping) else members
    if column in members:
        return [column]
    for name in sorted(members, key=lambda name: -len(str(name))):
        wanted, own = names.key(column), names.key(str(name))
        if wanted == own:
            return [name]
        if wanted.startswith(f"{own}.") and (rest := _path(members[name], wanted[len(own) + 1 :])):
            return [name, *rest]
    return None
