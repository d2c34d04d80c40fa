"""Explanations as a tidy CSV: one line for each unit."""

import csv
import io
from collections.abc import Iterable

from whyword.records.explanation import Explanation

_COLUMNS = (
    "id",
    "target",
    "probability",
    "method",
    "segment",
    "start",
    "end",
    "text",
    "score",
    "warnings",
    "error",
)
# Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
HEAD = "\ufeff" + ",".join(_COLUMNS) + "\r\n"
_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def lines(explanations: Iterable[Explanation]) -> str:
    file = io.StringIO()
    # Every text is quoted, for a spreadsheet that would also split at a semicolon.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    for e in explanations:
        if e.error is not None:
            writer.writerow(map(cell, [e.id, *[None] * (len(_COLUMNS) - 2), e.error]))
        shared = e.id, e.target, e.probabilities.get(e.target), e.method
        for index, unit in enumerate(e.units):
            warnings = "" if index else " ".join(e.warnings)
            own = unit.segment, unit.start, unit.end, unit.text, unit.score
            writer.writerow(map(cell, [*shared, *own, warnings, None]))
    return file.getvalue()


def cell(value: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    if not isinstance(value, str):
        return value
    guard = "'" if value.lstrip().startswith(_FORMULA) or value.startswith(("\t", "\r")) else ""
    return guard + value.encode(errors="backslashreplace").decode()
