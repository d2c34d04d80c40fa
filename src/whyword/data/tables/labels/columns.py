"""Reads labels that have a column each, in which 1 says that the label applies and 0 that it does not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from whyword.data.example import Example
from whyword.data.spellings import label_key
from whyword.data.tables import names
from whyword.data.tables.rows import is_blank
from whyword.errors import InputError

APPLIES = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_UNKNOWN = "-1"


def _key(mark: object) -> str:
    return _UNKNOWN if is_blank(mark) else label_key(str(mark).strip())


def are_marks(cells: Sequence[object]) -> bool:
    """Tells whether the cells of a column say where one label applies."""
    keys = {*map(_key, cells)} - {_UNKNOWN}
    return bool(keys) and keys <= APPLIES.keys()


def marked_labels(marks: Mapping[str, object]) -> list[str] | None:
    """Returns the labels whose cell is 1. None means that they are not known, since a cell is empty or -1."""
    keys = {name: _key(mark) for name, mark in marks.items()}
    for name, key in keys.items():
        if key not in APPLIES and key != _UNKNOWN:
            raise InputError(f"The label column {name!r} holds {marks[name]!r:.40}. Write 0 or 1.")
    return None if _UNKNOWN in keys.values() else [name for name, key in keys.items() if APPLIES[key]]


def from_named_columns(example: Example, labels: Sequence[str]) -> Example | None:
    """Moves the cells that are named as `labels` into the example's labels.

    Returns None if a label has no such cell, a cell holds something else, or another column gave the labels.
    """
    cells, keys = dict(example.columns), {names.key(label): label for label in labels}
    if len(example.label_columns) == 1 and names.key(example.label_columns[0]) in keys:
        cells[example.label_columns[0]] = ",".join(example.labels)  # one of the columns was read on its own
    elif example.is_labelled:
        return None
    columns = {keys[key]: name for name in cells if (key := names.key(name)) in keys}
    if len(columns) < max(2, len(labels)):
        return None
    try:
        marked = marked_labels({label: cells.pop(columns[label]) for label in labels})
    except InputError:  # the columns hold something else, such as a model's probabilities
        return None
    read = () if marked is None else tuple(columns.values())
    return replace(example, labels=marked or (), written_labels=(), label_columns=read, columns=cells)
