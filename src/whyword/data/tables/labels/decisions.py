"""Finds the rows whose annotations a person did not accept, which Prodigy records in the column `answer`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from whyword.data.tables.columns import matching
from whyword.data.tables.lookup import cell

DECISIONS = "accept", "reject", "ignore"


class Decisions:
    """`unread` are the columns that have no other use. Only one of those can hold the decisions."""

    def __init__(self, rows: Iterable[Mapping[str, object]], unread: Sequence[str]) -> None:
        counts = Counter[object]()
        for cells in rows if matching(unread, ["answer"]) else ():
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
