"""Divides rows into groups by the values of a table's column."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from whyword.data.example import Example
from whyword.data.spellings import label_key
from whyword.errors import InputError, unknown

EMPTY = "(empty)"

_RANGES = 5
_MOST_SINGLE_VALUES = 12  # numbers or dates that take more values are divided into ranges
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?")
_GROUPED_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def names_in(examples: Sequence[Example]) -> list[str]:
    return list(dict.fromkeys(name for example in examples for name in example.columns))


def chosen(examples: Sequence[Example], wanted: str | Iterable[str], use: str) -> list[str]:
    """Returns the wanted columns as the table spells them."""
    names, found = names_in(examples), []
    for typed in [wanted] if isinstance(wanted, str) else wanted:
        alike = [name for name in names if label_key(name.strip()) == label_key(typed.strip())]
        if not names:
            raise InputError(f"The data has only texts, ids and labels, so it has no {typed!r} to {use}.")
        if typed not in names and len(alike) != 1:
            raise unknown(f"column to {use}", typed, names)
        found.append(typed if typed in names else alike[0])
    return list(dict.fromkeys(found))


def groups(cells: Sequence[Any]) -> dict[str, list[int]]:
    """Returns the rows of each value, or of each range of values. A list puts its row under each item."""
    by_key: dict[str, tuple[str, list[int]]] = {}
    for row, cell in enumerate(cells):
        for key, value in {label_key(value): value for value in _values(cell)}.items():
            by_key.setdefault(key, (value, []))[1].append(row)
    by_value = dict(by_key.values())
    filled = [value for value in by_value if value != EMPTY]
    if len(filled) <= _MOST_SINGLE_VALUES or (order := _in_order(filled)) is None:
        return by_value
    return ranges({value: by_value[value] for value in order}) | {EMPTY: by_value.get(EMPTY, [])}


def ranges(by_value: dict[str, list[int]]) -> dict[str, list[int]]:
    """Joins values that are in order into at most five ranges, of about equally many rows."""
    values, sizes = list(by_value), np.array([len(rows) for rows in by_value.values()])
    numbers = (sizes.cumsum() - sizes / 2) * _RANGES // sizes.sum()
    joined = {}
    for number in np.unique(numbers):
        inside = [values[index] for index in np.flatnonzero(numbers == number)]
        name = inside[0] if len(inside) == 1 else f"{inside[0]} to {inside[-1]}"
        joined[name] = sorted({row for value in inside for row in by_value[value]})
    return joined


def _values(cell: Any) -> Iterator[str]:
    for item in (cell or [None]) if isinstance(cell, list | tuple) else [cell]:
        text = item if isinstance(item, str) else "" if item is None else json.dumps(item, ensure_ascii=False)
        yield text.strip() or EMPTY


def _in_order(values: list[str]) -> list[str] | None:
    """Sorts the values if all are numbers or all are ISO dates."""
    if all(map(_DATE.fullmatch, values)):
        return sorted(values)
    comma = "" if all(_GROUPED_THOUSANDS.fullmatch(value) for value in values if "," in value) else "."
    try:
        numbers = {value: float(value.replace(",", comma)) for value in values}
    except ValueError:
        return None
    return sorted(values, key=numbers.__getitem__) if all(map(math.isfinite, numbers.values())) else None
