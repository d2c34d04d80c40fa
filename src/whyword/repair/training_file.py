"""A training file as a repair sees it: its examples, and the way to write it again with changes."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from typing import Any, NamedTuple

from whyword.data import sources
from whyword.data.example import Example
from whyword.data.plain_texts import require_texts
from whyword.data.spellings import label_key
from whyword.data.tables import Table, names, open_table
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile, naming_file
from whyword.data.tables.readers.unpacking import temporary_file, unpacked
from whyword.errors import InputError
from whyword.evaluation.labels import with_label_columns
from whyword.model.head import Head
from whyword.repair.cells import edits_for, value_of
from whyword.repair.writers import PACKERS, writer_for
from whyword.repair.writers.base import unwritable
from whyword.text.segments import Texts

MARK, MARK_COLUMN = "whyword", "whyword_added"

Labels = tuple[str, ...]


class Copy(NamedTuple):
    """A row to add: the one at `position`, with other texts. `reason` is one word, such as "typo"."""

    position: int
    texts: Texts
    reason: str


class TrainingFile:
    """Making one raises InputError if the file cannot be read, or cannot be written back.

    Attributes:
        examples: The readable rows, by their positions among the rows of data.
        notes: Messages about how the file was read.
        mark_column: Where added rows are marked: in the column of ids if it holds text, or else in a new one.
    """

    def __init__(self, source: str, layout: Layout, head: Head, cleanup: ExitStack) -> None:
        kind, path = sources.parse(source)
        if kind or path is None or source == "-" or path.is_dir():
            raise unwritable("a public set, a folder or standard input")
        self._layout, self._head, self._cleanup, self.name = layout, head, cleanup, path.name
        table = cleanup.enter_context(open_table(path, layout, annotations=True))
        require_texts(data := table.dataset())
        self.examples, self._columns = self._examples_in(table), table.columns
        self.notes = [
            *data.notes,
            *(f"A row is unreadable, and stays as it is. {f}" for f in data.failures[:10]),
        ]
        if not any(example.labels for example in self.examples.values()):
            raise InputError(f"{self.name} has no labels. Name their column with --label-column.")
        with naming_file(str(path)):
            plain, start = unpacked(path, cleanup)[0], InputFile(path).first_bytes
            self._pack = next(
                (PACKERS[key] for key in PACKERS if plain != path and start.startswith(key)), None
            )
            if plain != path and not self._pack:
                raise unwritable("into a zip archive")
            self._ending = plain.suffix
            self._writer = writer_for(InputFile(plain, layout.encoding), table.source, layout)
        self._has_marks = MARK_COLUMN in table.source.columns
        self._id_column = table.columns.id or table.source.index
        ids = [value_of(self._writer, at, self._id_column) for at in self.examples] if self._id_column else []
        self._ids = [each for each in ids if each is not None]
        is_text = bool(self._ids) and all(isinstance(each, str) for each in self._ids)
        marks_ids = is_text and self._id_column != table.source.index and not self._has_marks
        self.mark_column = str(self._id_column) if marks_ids else MARK_COLUMN

    def written(self, copies: Sequence[Copy], relabelled: Mapping[int, Labels]) -> bytes:
        """Returns the new file, once it has been read back with the texts and labels that it should have."""
        donors = {frozenset(e.labels): at for at, e in self.examples.items() if e.is_labelled}
        new_labels = {at: self._label_cells(at, labels, donors) for at, labels in relabelled.items()}
        changed = {at: edits_for(self._writer, at, cells) for at, cells in new_labels.items()}
        added = []
        for copy, marks in zip(copies, self._marks(copies), strict=True):
            cells: dict[str, Any] = dict(zip(self._text_columns(copy.position), copy.texts, strict=True))
            if self._columns.rationale:  # its offsets no longer fit the text
                cells |= {self._columns.rationale: None}
            cells |= new_labels.get(copy.position, {}) | marks
            added.append((copy.position, edits_for(self._writer, copy.position, cells)))
        is_new = copies and self.mark_column == MARK_COLUMN and not self._has_marks
        content = self._writer.written(changed, added, MARK_COLUMN if is_new else None)
        self._require_as_intended(content, copies, relabelled)
        return self._pack(content) if self._pack else content

    def _examples_in(self, table: Table) -> dict[int, Example]:
        readable = {at: row for at, row in enumerate(table) if isinstance(row, Example)}
        return dict(zip(readable, with_label_columns(list(readable.values()), self._head), strict=True))

    def _text_columns(self, position: int) -> Sequence[str]:
        return self._columns.texts[: len(self.examples[position].texts)]

    def _marks(self, copies: Sequence[Copy]) -> list[dict[str, Any]]:
        """Returns each copy's mark, which names its reason and its original, and an id of its own."""
        taken, marks = Counter(map(str, self._ids)), []
        whole = [int(each) for each in self._ids if re.fullmatch(r"-?[0-9]{1,18}", str(each))]
        numbers = count(max(whole, default=-1) + 1)
        for copy in copies:
            mark = first = f"{MARK}:{copy.reason}:{self.examples[copy.position].id}"
            while taken[mark]:
                taken[first] += 1
                mark = f"{first}:{taken[first]}"
            taken[mark] += 1
            cells: dict[str, Any] = {self.mark_column: mark}
            if self._id_column and self._ids and self._id_column not in cells:
                is_numbered = whole or not isinstance(self._ids[0], str)
                cells[self._id_column] = next(numbers) if is_numbered else mark
            marks.append(cells)
        return marks

    def _label_cells(
        self, position: int, labels: Labels, donors: Mapping[frozenset[str], int]
    ) -> dict[str, Any]:
        """Takes the cells from rows that have these labels, so that they are written as the file does."""
        columns = self.examples[position].label_columns or self._columns.labels
        if (donor := donors.get(frozenset(labels))) is not None:
            return {column: value_of(self._writer, donor, column) for column in columns}
        cells: dict[str, Any] = {}
        for column in columns if len(columns) > 1 else ():
            alike = (at for own, at in donors.items() if _applies(column, own) == _applies(column, labels))
            if (donor := next(alike, None)) is None:
                raise InputError(
                    f"No row of {self.name} has that value in the column {column!r}. Edit it there."
                )
            cells[column] = value_of(self._writer, donor, column)
        return cells or {columns[0]: self._list_cell(labels, donors, columns[0])}

    def _list_cell(self, labels: Labels, donors: Mapping[frozenset[str], int], column: str) -> Any:
        """Returns a new mix of labels for one column: as a list if the file has lists, or else as JSON."""
        stored: dict[str, Any] = {}
        for at in donors.values():
            if isinstance(cell := value_of(self._writer, at, column), list):
                stored |= dict(zip(self.examples[at].labels, cell, strict=False))
        return (
            [stored.get(label, label) for label in labels]
            if stored
            else json.dumps(labels, ensure_ascii=False)
        )

    def _require_as_intended(
        self, content: bytes, copies: Sequence[Copy], relabelled: Mapping[int, Labels]
    ) -> None:
        def described(position: int, texts: Texts) -> tuple[Texts, set[str]]:
            return texts, {*map(label_key, relabelled.get(position, self.examples[position].labels))}

        intended = [described(at, example.texts) for at, example in self.examples.items()]
        intended += [described(copy.position, copy.texts) for copy in copies]
        (path := temporary_file(self._ending, self._cleanup)).write_bytes(content)
        try:
            with open_table(path, self._layout, annotations=True) as table:
                found = [(e.texts, {*map(label_key, e.labels)}) for e in self._examples_in(table).values()]
        except InputError as error:
            raise unwritable(f"{self.name} so that it can be read again ({error})") from error
        if found != intended:
            raise unwritable(f"{self.name} so that it reads back with the same texts and labels")


def _applies(column: str, labels: Collection[str]) -> bool:
    return bool(names.matching(labels, [column]))
