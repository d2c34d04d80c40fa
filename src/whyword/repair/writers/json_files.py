"""Writes JSON Lines and JSON back. In JSON Lines, a row that does not change keeps its bytes."""

import json
import re

from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import Source
from whyword.repair.writers.base import Added, Changed, Edits, TextFile, Writer, number_of, unwritable


class JsonLinesWriter(Writer):
    def __init__(self, file: InputFile, source: Source, layout: Layout) -> None:
        super().__init__(file, source, layout)
        self._text = TextFile(file)
        self._is_ascii = all(map(str.isascii, self._text.lines))

    def written(self, changed: Changed, added: Added, new_column: str | None) -> bytes:
        def line(position: int, edits: Edits) -> str:
            return json.dumps(self._edited(position, edits), ensure_ascii=self._is_ascii)

        lines = list(self._text.lines)
        for position, edits in changed.items():
            lines[number_of(self.rows[position])] = line(position, edits) + self._text.ending
        return self._text.encoded(lines, [line(*each) for each in added])

    def _edited(self, position: int, edits: Edits) -> dict[str, object]:
        return {**(self.rows[position].cells or {}), **edits}


class JsonWriter(JsonLinesWriter):
    """The rows are an array of objects, which may be a member of the document."""

    def __init__(self, file: InputFile, source: Source, layout: Layout) -> None:
        super().__init__(file, source, layout)
        if damaged := next((row for row in self.rows if row.error and row.cells), None):
            raise unwritable(f"this JSON without loss ({damaged.place}: {damaged.error})")
        self._array(self._document())

    def written(self, changed: Changed, added: Added, new_column: str | None) -> bytes:
        items = self._array(document := self._document())
        for position, edits in changed.items():
            items[number_of(self.rows[position])] = self._edited(position, edits)
        items += [self._edited(*each) for each in added]
        indent = re.match(r"[ \t]+", "".join(self._text.lines[1:2]))
        text = json.dumps(document, ensure_ascii=self._is_ascii, indent=indent[0] if indent else None)
        return self._text.encoded([(text + "\n").replace("\n", self._text.ending)])

    def _document(self) -> object:
        return json.loads("".join(self._text.lines), strict=False)

    def _array(self, document: object) -> list[object]:
        first = next(row for row in self.rows if row.cells)
        for each in document.values() if isinstance(document, dict) else [document]:
            # The texts are compared, because NaN differs from itself.
            if isinstance(each, list) and json.dumps(each[number_of(first) :][:1]) == json.dumps(
                [first.cells]
            ):
                return each
        raise unwritable("JSON whose rows are not an array of objects")
