"""Writes explanations as CSV, with one line for each unit."""

import csv
import io
from collections.abc import Iterable

from whyword.records.explanation import Explanation
from whyword.render.formatting import csv_cell

# Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
HEAD = "\ufeffid,target,probability,method,segment,start,end,text,score,warnings,error\r\n"


def lines(explanations: Iterable[Explanation]) -> str:
    file = io.StringIO()
    # Every text is quoted, because some spreadsheets also split at semicolons.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    for e in explanations:
        if e.error is not None:
            writer.writerow(map(csv_cell, [e.id, *[None] * (HEAD.count(",") - 1), e.error]))
        shared = e.id, e.target, e.probabilities.get(e.target), e.method
        for index, unit in enumerate(e.units):
            warnings = "" if index else " ".join(e.warnings)
            own = unit.segment, unit.start, unit.end, unit.text, unit.score
            writer.writerow(map(csv_cell, [*shared, *own, warnings, None]))
    return file.getvalue()
