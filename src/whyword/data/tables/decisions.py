"""Finds the rows whose annotations a person did not accept, which Prodigy records in the column `answer`."""

from collections import Counter
from collections.abc import Iterable, Mapping

from whyword.data.tables.lookup import cell

DECISIONS = "accept", "reject", "ignore"


class Decisions:
    """`named` are the columns that are read. If `answer` is among them, it holds no decisions."""

    def __init__(self, rows: Iterable[Mapping[str, object]], named: Iterable[object]) -> None:
        counts = Counter[object]()
        for cells in () if "answer" in named else rows:
            if (answer := cell(cells, "answer")) not in (*DECISIONS, None):
                counts.clear()
                break
            counts[answer] += 1
        self._apply = any(counts[decision] for decision in DECISIONS)
        withheld = counts.total() - counts["accept"] if self._apply else 0
        note = f"Rows with no label, since their 'answer' is reject, ignore or empty: {withheld:,}."
        self.notes = [note] if withheld else []

    def accept(self, cells: Mapping[str, object]) -> bool:
        return not self._apply or cell(cells, "answer") == "accept"
