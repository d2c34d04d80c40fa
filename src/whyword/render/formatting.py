"""Formats numbers, and escapes users' text so that it stays text wherever it is shown."""

import csv
import io
import json
from collections.abc import Iterable

import regex

# Control codes would act on a terminal, and direction overrides would reorder the text beside them.
_UNSAFE = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
LONGEST_LISTED = 90  # the characters of a unit in a top list


def number(score: float | None) -> str:
    """Formats a score with its sign and three digits."""
    return "not seen by the model" if score is None else f"{score:+#.3g}".rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def escaped(text: str) -> str:
    return text.encode("unicode_escape").decode()


def printable(text: str) -> str:
    """Replaces control codes with backslash escapes."""
    return _UNSAFE.sub(lambda match: escaped(match[0]), text)


def one_line(text: str) -> str:
    return printable(regex.sub(r"\s+", " ", text))


def shortened(text: str, most: int = LONGEST_LISTED) -> str:
    """Cuts a text to at most `most` characters, and ends it with an ellipsis if it was longer."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "\u2026"


def csv_cell(value: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    guard = "'" if value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r")) else ""
    return guard + value.encode(errors="backslashreplace").decode()


def csv_lines(rows: Iterable[Iterable[object]], line_end: str = "\r\n") -> str:
    """Every text is quoted, because some spreadsheets also split at semicolons."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator=line_end, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(csv_cell, row) for row in rows)
    return file.getvalue()


def script_json(data: object, ensure_ascii: bool = True) -> str:
    """Returns JSON for a script element. Every "<" is escaped, so nothing can end the element."""
    return json.dumps(data, separators=(",", ":"), ensure_ascii=ensure_ascii).replace("<", "\\u003c")
