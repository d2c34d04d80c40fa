"""Reads the labels in a cell, and gives each label of a table one spelling."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from whyword.data.spellings import label_key, without_zero_decimals
from whyword.data.tables.cells import as_labels
from whyword.errors import InputError, listed

# doccano joins labels with "#". The sign in "C#", "#tag" and "issue #5" is part of a label.
_SEPARATOR = re.compile(r"(?:(?<=[^\s#])|(?<=\w#))#(?=\w)")
_JOINED = 'Rows whose label was split at "#" (to keep such a label whole, write it as ["a#b"])'
_DECIMALS = "Rows whose label was read as a whole number, as 1 for 1.0"


def labels_in(value: object) -> list[str]:
    return [without_zero_decimals(label) for label in _split(value)]


def _split(value: object) -> list[str]:
    written = as_labels(value)
    return _SEPARATOR.split(written[0]) if isinstance(value, str) and written == [value.strip()] else written


def survey_labels(cells: Iterable[object]) -> tuple[dict[str, str], list[str]]:
    """Returns the commonest spelling for each rarer spelling of a label, and notes on all that is changed."""
    counts, changed = Counter[str](), Counter[str]()
    for value in cells:
        with suppress(InputError):  # reading the row reports the error
            parts = _split(value)
            labels = [without_zero_decimals(part) for part in parts]
            counts.update(labels)
            changed[_JOINED] += parts != as_labels(value)
            changed[_DECIMALS] += labels != parts
    commonest: dict[str, str] = {}
    for label, _ in counts.most_common():
        commonest.setdefault(label_key(label), label)
    merged = {label: usual for label in counts if (usual := commonest[label_key(label)]) != label}
    notes = [f"{note}: {count:,}." for note, count in changed.items() if count]
    if merged:
        pairs = listed(f"{label!r:.40} as {usual!r:.40}" for label, usual in merged.items())
        notes.append(f"Labels that differ only in letter case or Unicode form were read as one: {pairs}.")
    return merged, notes
