"""Writes explanations as CSV, with one line for each unit."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from whyword.defaults import TASK
from whyword.records.explanation import Explanation
from whyword.records.optional_keys import partners, raw_score
from whyword.records.text_names import text_name
from whyword.render.formatting import csv_cell

# Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
HEAD = "\ufeffid,target,probability,method,segment,start,end,text,score,warnings,error\r\n"
# A pair, a raw score and every task but text classification need more columns, which follow the others.
WIDE_HEAD = HEAD.rstrip() + ",part,task,raw_score,focus,focus_start,focus_end,answer\r\n"
# A contrast and pairs of units need two more.
WIDEST_HEAD = WIDE_HEAD.rstrip() + ",against,pairs\r\n"


def table(explanations: Sequence[Explanation]) -> str:
    """Returns a whole file, which is wide only if some explanation needs that."""
    wide = any(e.task != TASK or e.text_pair is not None or raw_score(e) is not None for e in explanations)
    widest = any(e.against is not None or e.interactions for e in explanations)
    head = WIDEST_HEAD if widest else WIDE_HEAD if wide else HEAD
    return head + lines(explanations, head)


def is_narrow(path: Path) -> bool:
    """Returns whether the file begins with `HEAD`. A run that resumes it must add no wide lines."""
    with path.open("rb") as file:
        return file.read(len(HEAD.encode())) == HEAD.encode()


def lines(explanations: Iterable[Explanation], head: str = HEAD) -> str:
    """Returns the lines that go under one of the three heads."""
    file = io.StringIO()
    # Every text is quoted, because some spreadsheets also split at semicolons.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    columns = head.count(",") + 1
    for e in explanations:
        if e.error is not None:
            cells = [e.id, *[None] * (HEAD.count(",") - 1), e.error]
            writer.writerow(map(csv_cell, [*cells, *[None] * (columns - len(cells))]))
        shared, explained = (e.id, e.target, e.probabilities.get(e.target), e.method), _explained(e)
        pairs = {index: json.dumps(own, ensure_ascii=False) for index, own in partners(e).items()}
        for index, unit in enumerate(e.units):
            warnings, answer = ("", None) if index else (" ".join(e.warnings), e.answer)
            own = unit.segment, unit.start, unit.end, unit.text, unit.score
            further = [text_name(e, unit.segment), *explained, answer, e.against, pairs.get(index)]
            writer.writerow(map(csv_cell, [*shared, *own, warnings, None, *further][:columns]))
    return file.getvalue()


def _explained(e: Explanation) -> list[object]:
    """Returns the cells from `task` to `focus_end`."""
    within = (e.answer or "") if e.task == "text-generation" else e.text
    focus = (within[slice(*e.focus)], *e.focus) if e.focus else (None, None, None)
    return [e.task, raw_score(e), *focus]
