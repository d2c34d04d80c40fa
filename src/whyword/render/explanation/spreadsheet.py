"""Writes explanations as CSV, with one line for each unit."""

import json
from collections.abc import Iterable, Iterator, Sequence

from whyword.records.explanation import Explanation
from whyword.records.exports import partners
from whyword.render.formatting import csv_lines
from whyword.traits import CLASSIFICATION

# Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
HEAD = "\ufeffid,target,probability,method,segment,start,end,text,score,warnings,error\r\n"
# A pair, a raw score and every task but text classification need more columns, which follow the others.
WIDE_HEAD = HEAD.rstrip() + ",part,task,raw_score,focus,focus_start,focus_end,answer\r\n"
# A contrast and pairs of units need two more.
WIDEST_HEAD = WIDE_HEAD.rstrip() + ",against,pairs\r\n"


def table(explanations: Sequence[Explanation]) -> str:
    """Returns a whole file, which is wide only if some explanation needs that."""
    wide = any(e.traits is not CLASSIFICATION or e.texts[1:] or e.score is not None for e in explanations)
    widest = any(e.against is not None or e.interactions for e in explanations)
    head = WIDEST_HEAD if widest else WIDE_HEAD if wide else HEAD
    return head + lines(explanations, head)


def lines(explanations: Iterable[Explanation], head: str = HEAD) -> str:
    """Returns the lines that go under one of the three heads."""
    columns = head.count(",") + 1
    return csv_lines((cells + [None] * columns)[:columns] for each in explanations for cells in _rows(each))


def _rows(e: Explanation) -> Iterator[list[object]]:
    """Yields the cells of each line, in the order of the widest head."""
    if e.error is not None:
        yield [e.id, *[None] * (HEAD.count(",") - 1), e.error]
    shared = e.id, e.target, e.probabilities.get(e.target), e.method
    focus = (e.text_with_focus[slice(*e.focus)], *e.focus) if e.focus else (None, None, None)
    explained, against = (e.task, e.score, *focus), e.against
    pairs = {index: json.dumps(others, ensure_ascii=False) for index, others in partners(e).items()}
    for index, unit in enumerate(e.units):
        warnings, answer = ("", None) if index else (" ".join(e.warnings), e.answer)
        further = e.segment_name(unit.segment), *explained, answer, against, pairs.get(index)
        yield [*shared, unit.segment, unit.start, unit.end, unit.text, unit.score, warnings, None, *further]
