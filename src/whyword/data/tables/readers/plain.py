"""Reads a file that has a text on each line, which in fastText's format follows its labels."""

import re
from collections.abc import Iterator

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import EMPTY, Row, Source

_PREFIX = "__label__"
_LEADING_LABELS = re.compile(rf"\s*(?:{_PREFIX}\S+\s*)+")
_KEPT = f"Lines whose text keeps a {_PREFIX} word (only --input-format fasttext takes leading ones as labels)"
_TAKEN = f"The leading {_PREFIX} words are labels. To keep them in the texts, pass --input-format txt."


def read(file: InputFile, _: Layout, *, fasttext: bool = False) -> Source:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(file.lines(), 1):
            start = found.end() if fasttext and (found := _LEADING_LABELS.match(line)) else 0
            labels = [word.removeprefix(_PREFIX) for word in line[:start].split()]
            cells = {"text": line[start:].rstrip("\r\n"), **({"label": labels} if fasttext else {})}
            place, note = f"Line {number}", _KEPT if _PREFIX in line[start:] else None
            yield Row(place, cells, note=note) if line.strip() else Row(place, note=EMPTY)

    first = next(file.lines(), "").strip()
    if fasttext:
        return Source(["text", "label"], rows, [_TAKEN])
    note = f"Line 1 ({first!r}) was read as a text. If it is a header, pass --input-format csv."
    return Source(["text"], rows, [note] if names.key(first) in names.TEXT_KEYS else [])
