"""Reads labels that have a column each, in which 1 says that the label applies and 0 that it does not."""

from collections.abc import Mapping

from whyword.data.spellings import label_key
from whyword.data.tables.rows import is_blank
from whyword.errors import InputError

APPLIES = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def marked_labels(marks: Mapping[str, object]) -> list[str] | None:
    """Returns the labels whose cell is 1. None means that they are not known, since a cell is empty or -1."""
    keys = {name: "-1" if is_blank(mark) else label_key(str(mark).strip()) for name, mark in marks.items()}
    for name, key in keys.items():
        if key not in APPLIES and key != "-1":
            raise InputError(f"The label column {name!r} holds {marks[name]!r:.40}. Write 0 or 1.")
    return None if "-1" in keys.values() else [name for name, key in keys.items() if APPLIES[key]]
