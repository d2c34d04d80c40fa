"""Writes explanations as CSV, with one line for each unit."""

import json
from collections.abc import Iterable, Iterator, Sequence

from whyword.records.explanation import Explanation
from whyword.records.exports import rows_of
from whyword.render.formatting import csv_lines

# Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
HEAD = "\ufeffid,target,probability,method,segment,start,end,text,score,warnings,error\r\n"
# A pair, a raw score and every task but text classification need more columns, which follow the others.
WIDE_HEAD = HEAD.rstrip() + ",part,task,raw_score,focus,focus_start,focus_end,answer\r\n"
# A contrast and pairs of units need two more.
WIDEST_HEAD = WIDE_HEAD.rstrip() + ",against,pairs\r\n"


def table(explanations: Sequence[Explanation]) -> str:
    """Returns a whole file, which is wide only if some explanation needs that."""
    wide = any(not e.traits.is_implied or e.texts[1:] or e.score is not None for e in explanations)
    widest = any(e.against is not None or e.interactions for e in explanations)
    head = WIDEST_HEAD if widest else WIDE_HEAD if wide else HEAD
    return head + lines(explanations, head)


def lines(explanations: Iterable[Explanation], head: str = HEAD) -> str:
    """Returns the lines that go under one of the three heads."""
    columns = head.strip("\ufeff\r\n").split(",")
    return csv_lines(map(row.get, columns) for each in explanations for row in _rows(each))


def _rows(e: Explanation) -> Iterator[dict[str, object]]:
    """Only an explanation's first line has its warnings and its answer."""
    if e.error is not None:
        yield {"id": e.id, "error": e.error}
    shared = {"task": e.task, "raw_score": e.score, "focus": e.focus and e.text_with_focus[slice(*e.focus)]}
    for index, (unit, row) in enumerate(zip(e.units, rows_of(e), strict=False)):
        pairs = row["pairs"] and json.dumps(row["pairs"], ensure_ascii=False)
        row |= shared | {"part": e.segment_name(unit.segment), "pairs": pairs}
        yield row | {"warnings": None, "answer": None} if index else row
