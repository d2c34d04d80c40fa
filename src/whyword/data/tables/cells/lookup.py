"""Finds a row's cell by its column's name, or by a dotted path such as `annotations.0.result`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from whyword.data.tables import names
from whyword.data.tables.rows import Cells, is_blank


def cell(cells: Cells | None, column: str | None) -> object:
    """Returns a row's cell under any spelling of the column's name, or None if the cell is blank."""
    value = None if column is None else _follow(cells, column)
    return None if is_blank(value) else value


def nested_texts(rows: Iterable[Cells]) -> list[str]:
    """Returns the paths of the strings in the objects that rows hold. Lists are not searched."""
    return list(dict.fromkeys(path for row in rows for path in _paths(row, "")))


def _paths(members: Cells, prefix: str) -> Iterator[str]:
    for name, value in members.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{name}.")
        elif prefix and isinstance(value, str):
            yield f"{prefix}{name}"


def _follow(value: object, path: str) -> object:
    """Returns what a path leads to. A name may contain dots, and the longest name that fits is taken."""
    if isinstance(value, str) and value.startswith(("[", "{")):  # as a CSV's cell holds JSON
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list):
        position, dot, rest = path.partition(".")
        if not re.fullmatch(r"[0-9]{1,9}", position) or int(position) >= len(value):
            return None
        return _follow(value[int(position)], rest) if dot else value[int(position)]
    if not isinstance(value, Mapping):
        return None
    if path in value:
        return value[path]
    name = path
    while name:
        spellings = (member for member in value if names.key(member) == names.key(name))
        if (found := name if name in value else next(spellings, None)) is not None:
            return value[found] if name == path else _follow(value[found], path[len(name) + 1 :])
        name = name.rpartition(".")[0]
    return None
