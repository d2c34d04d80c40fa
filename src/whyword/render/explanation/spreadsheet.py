"""Writes explanations as CSV, with one line for each unit."""

import json
from collections.abc import Iterable, Iterator, Sequence

from whyword.records.explanation import Explanation
from whyword.records.exports import rows_of, verdicts_of
from whyword.render.formatting import csv_lines

_COLUMNS = "id,target,probability,method,segment,start,end,text,score,warnings,error"
_LISTS = "pairs", "source_of", "verdicts"  # the columns that are written as JSON


def head_for(wide: bool, contrasts_or_pairs: bool, effects: bool, verdicts: bool = False) -> str:
    """Returns the first line. A pair, a raw score and every task but text classification are `wide`."""
    columns = _COLUMNS + ",part,task,raw_score,focus,focus_start,focus_end,answer" * (
        wide or contrasts_or_pairs
    )
    columns += (
        ",against,pairs" * contrasts_or_pairs + ",effect" * effects + ",role,source_of,verdicts" * verdicts
    )
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    return f"\ufeff{columns}\r\n"


def table(explanations: Sequence[Explanation]) -> str:
    """Returns a whole file, with only the further columns that some explanation needs."""
    head = head_for(
        any(not e.traits.is_implied or e.texts[1:] or e.score is not None for e in explanations),
        any(e.against is not None or e.interactions for e in explanations),
        any(unit.effect is not None for e in explanations for unit in e.units),
        any(e.is_list or verdicts_of(e) for e in explanations),
    )
    return head + lines(explanations, head)


def lines(explanations: Iterable[Explanation], head: str) -> str:
    """Returns the lines that go under the head."""
    columns = head.strip("\ufeff\r\n").split(",")
    return csv_lines(map(row.get, columns) for each in explanations for row in _rows(each))


def _rows(e: Explanation) -> Iterator[dict[str, object]]:
    """Only an explanation's first line has its warnings, its answer and its verdicts."""
    if e.error is not None:
        yield {"id": e.id, "error": e.error}
    shared = {"task": e.task, "raw_score": e.score, "focus": e.focus and e.text_with_focus[slice(*e.focus)]}
    for index, (unit, row) in enumerate(zip(e.units, rows_of(e), strict=False)):
        row |= dict.fromkeys(["warnings", "answer", "verdicts"] if index else [])
        lists = {key: row[key] and json.dumps(row[key], ensure_ascii=False) for key in _LISTS}
        yield row | shared | lists | {"part": e.segment_name(unit.segment)}
