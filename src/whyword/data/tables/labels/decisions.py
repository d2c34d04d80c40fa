"""Finds the rows whose annotations a person did not accept, which Prodigy records in the column `answer`."""

from collections import Counter
from collections.abc import Iterable, Sequence

from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.names import matching
from whyword.data.tables.rows import Cells, counted

DECISIONS = "accept", "reject", "ignore"


class Decisions:
    """`unread` are the columns that have no other use. Only one of those can hold the decisions."""

    def __init__(self, rows: Iterable[Cells], unread: Sequence[str]) -> None:
        counts = Counter[object]()
        for cells in rows if matching(unread, ["answer"]) else ():
            if (answer := cell(cells, "answer")) not in (*DECISIONS, None):
                counts.clear()
                break
            counts[answer] += 1
        self._apply = any(counts[decision] for decision in DECISIONS)
        withheld = counts.total() - counts["accept"] if self._apply else 0
        self.notes = counted(
            {"Rows with no label, since their 'answer' is reject, ignore or empty": withheld}
        )

    def accept(self, cells: Cells) -> bool:
        return not self._apply or cell(cells, "answer") == "accept"
