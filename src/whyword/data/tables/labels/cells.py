"""Reads the labels in a column's cells, and gives each label one spelling."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from whyword.data.example import Example
from whyword.data.spellings import label_key, without_zero_decimals
from whyword.data.tables.cells.values import as_labels
from whyword.data.tables.rows import counted
from whyword.errors import InputError, listed

SEPARATORS = "#,;|"
# doccano joins labels with "#". The sign in "C#", "#tag" and "issue #5" is part of a label.
_HASH = re.compile(r"(?:(?<=[^\s#])|(?<=\w#))#(?=\w)")
_JOINED = 'Rows whose label was split at "{0}" (to keep such a label whole, write it as ["a{0}b"])'
_DECIMALS = "Rows whose label was read as a whole number, as 1 for 1.0"
_MERGED = "Labels that differ only in letter case or Unicode form were read as one: {}."


class LabelCells:
    """Decides from all of a column's cells what separates its labels, and how each label is spelled.

    Attributes:
        separator: The comma, semicolon or bar that joins labels in this column, if one does.
        notes: Messages for the user about all that is changed.
    """

    def __init__(self, cells: Iterable[object]) -> None:
        seen = Counter[str | tuple[str, ...]]()
        for value in cells:
            with suppress(InputError):  # reading the row reports the error
                seen[_written(value)] += 1
        self.separator = _separator([cell for cell in seen if isinstance(cell, str)])
        counts, changed = Counter[str](), Counter[str]()
        for cell, count in seen.items():
            parts = self._parts(cell)
            labels = [without_zero_decimals(part) for part in parts]
            counts.update(dict.fromkeys(labels, count))
            if isinstance(cell, str) and parts != [cell]:
                changed[_JOINED.format("#" if _HASH.search(cell) else self.separator)] += count
            changed[_DECIMALS] += count * (labels != parts)
        self._commonest: dict[str, str] = {}
        for label, _ in counts.most_common():
            self._commonest.setdefault(label_key(label), label)
        self.notes = counted(changed)
        usual = {label: self._commonest[label_key(label)] for label in counts}
        if merged := [f"{label!r:.40} as {usual[label]!r:.40}" for label in counts if usual[label] != label]:
            self.notes.append(_MERGED.format(listed(merged)))

    def labels(self, value: object) -> list[str]:
        """Returns the labels in one of the column's cells, each in its commonest spelling."""
        parts = self._parts(_written(value))
        return list(dict.fromkeys(self._commonest.get(label_key(part), part) for part in parts))

    def separated(self, value: object) -> list[str]:
        """Returns the labels in one of the column's cells, each spelled as it is written."""
        cell = _written(value)
        return as_labels(cell.split(self.separator) if isinstance(cell, str) and self.separator else value)

    def _parts(self, cell: str | tuple[str, ...]) -> list[str]:
        if not isinstance(cell, str):
            return list(cell)
        return [label for part in self.separated(cell) for label in _HASH.split(part)]


def read_together(groups: Sequence[Sequence[Example]]) -> tuple[list[list[Example]], list[str]]:
    """Reads the labels of several tables again as one column, so that all agree. Also returns notes."""

    def cell_of(example: Example) -> object:
        labels = example.written_labels or example.labels
        is_string = len(labels) == 1 and (example.written_labels or not may_be_joined(labels[0]))
        return labels[0] if is_string else labels

    def again(example: Example) -> Example:
        if not example.label_columns or (labels := tuple(column.labels(cell_of(example)))) == example.labels:
            return example
        return replace(example, labels=labels, written_labels=example.written_labels or example.labels)

    column = LabelCells(cell_of(e) for examples in groups for e in examples if e.label_columns)
    return [list(map(again, examples)) for examples in groups], column.notes


def may_be_joined(value: object) -> bool:
    return isinstance(cell := _written(value), str) and any(sign in cell for sign in SEPARATORS)


def _written(value: object) -> str | tuple[str, ...]:
    """Returns a string that may join several labels, or else the labels of a list, which stay whole."""
    labels = as_labels(value)
    return labels[0] if isinstance(value, str) and labels == [value.strip()] else tuple(labels)


def _separator(cells: Collection[str]) -> str | None:
    """Returns the character that joins whole numbers in some cell, or labels that also occur on their own."""
    alone = {*map(label_key, cells)}
    for separator in "|;" if _has_decimal_commas(cells) else "|;,":
        lists = [[part.strip() for part in cell.split(separator)] for cell in cells if separator in cell]
        if any(all(map(str.isdecimal, parts)) or alone.issuperset(map(label_key, parts)) for parts in lists):
            return separator
    return None


def _has_decimal_commas(cells: Collection[str]) -> bool:
    """Tells whether commas are inside numbers: one is no list (0,0 or 1,000), or all are as 1,0 or 4,5."""
    if any(re.fullmatch(r"-\d+,\d+|(\d+),\1|[\d,]+,0\d+", cell) for cell in cells):
        return True
    with_comma = [cell for cell in cells if "," in cell]
    is_mixed = len(with_comma) < len(cells) and any(cell.endswith(",0") for cell in with_comma)
    return not is_mixed and all(re.fullmatch(r"\d+,[05]", cell) for cell in with_comma)
