"""Writes explanations as CSV, with one line for each unit."""

import json
from collections.abc import Iterable, Iterator, Sequence

from whyword.records.explanation import Explanation
from whyword.records.exports import rows_of
from whyword.render.formatting import csv_lines

_COLUMNS = "id,target,probability,method,segment,start,end,text,score,warnings,error"


def head_for(wide: bool, contrasts_or_pairs: bool, effects: bool) -> str:
    """Returns the first line. A pair, a raw score and every task but text classification are `wide`."""
    columns = _COLUMNS + ",part,task,raw_score,focus,focus_start,focus_end,answer" * (
        wide or contrasts_or_pairs
    )
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    return f"\ufeff{columns}{',against,pairs' * contrasts_or_pairs}{',effect' * effects}\r\n"


def table(explanations: Sequence[Explanation]) -> str:
    """Returns a whole file, with only the further columns that some explanation needs."""
    head = head_for(
        any(not e.traits.is_implied or e.texts[1:] or e.score is not None for e in explanations),
        any(e.against is not None or e.interactions for e in explanations),
        any(unit.effect is not None for e in explanations for unit in e.units),
    )
    return head + lines(explanations, head)


def lines(explanations: Iterable[Explanation], head: str) -> str:
    """Returns the lines that go under the head."""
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
