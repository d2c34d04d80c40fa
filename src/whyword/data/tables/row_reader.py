"""Turns the rows of a table into examples, whether they come from a file or from a data frame."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing

from whyword.data.example import Dataset, Example
from whyword.data.tables.cells import as_answer, as_focus, as_id, as_labels, as_text
from whyword.data.tables.columns import Columns
from whyword.data.tables.labels.cells import LabelCells, may_be_joined
from whyword.data.tables.labels.columns import marked_labels
from whyword.data.tables.labels.decisions import Decisions
from whyword.data.tables.lookup import cell
from whyword.data.tables.other_cells import OtherCells
from whyword.data.tables.rationales import as_rationale
from whyword.data.tables.reading import Reading, counts_rows
from whyword.data.tables.rows import BadRow, Row
from whyword.errors import InputError

_NO_ID = "Rows without an id, which got their position instead"
_NO_PAIR = "Rows without a second text, which were read as single texts"


class RowReader:
    """Checks every row when it is made, and then gives the rows in order any number of times.

    Attributes:
        notes: Messages for the user about how the table was read.
    """

    def __init__(self, reading: Reading) -> None:
        self._source, self._columns = source, columns = reading.source, reading.columns
        positions = source.index if source.index is not None and counts_rows(source) else None
        self._length, row_notes = self._check_rows()
        names = [name for name in source.columns if name != positions]
        self._maker = ExampleMaker(names, columns, lambda: (row.cells for row in source.rows() if row.cells))
        self.notes = [*reading.notes, *row_notes, *self._maker.notes]

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Example | BadRow]:
        for position, row in enumerate(row for row in self._source.rows() if row.is_data):
            yield self._read(row, str(position))

    def _read(self, row: Row, position: str) -> Example | BadRow:
        try:
            if row.error:
                raise InputError(row.error)
            return self._maker.example(row.cells or {}, position)
        except InputError as error:
            own = self._own_id(row)
            return BadRow(position if own is None else own, f"{row.place}: {error}")

    def _own_id(self, row: Row) -> str | int | None:
        try:
            return as_id(cell(row.cells or {}, self._columns.id))
        except InputError:  # _read reports the error
            return None

    def _check_rows(self) -> tuple[int, list[str]]:
        """Reads every row, to find errors before any work is done. Returns the number of rows, and notes."""
        counts, length = Counter[str](), 0
        # The ids go into a temporary database on disk, since a set would grow with the file.
        with closing(sqlite3.connect("")) as ids:
            ids.execute("create table ids (id text)")
            for row in self._source.rows():
                if row.note:
                    counts[row.note] += 1
                if not row.is_data:
                    continue
                if self._columns.id is not None:
                    own = self._own_id(row)
                    counts[_NO_ID] += own is None and not row.error
                    ids.execute("insert into ids values (?)", [str(length if own is None else own)])
                if self._columns.pair is not None and not row.error:
                    counts[_NO_PAIR] += cell(row.cells or {}, self._columns.pair) is None
                length += 1
            query = "select count(*), min(id) from (select id from ids group by id having count(*) > 1)"
            repeated, first = ids.execute(query).fetchone()
        notes = [f"{note}: {count:,}." for note, count in counts.items() if count]
        if repeated:
            notes.append(f"Repeated ids: {repeated:,}, such as {first!r:.40}. Every row was kept.")
        return length, notes


class ExampleMaker:
    """Makes an example of a row's cells. It first surveys `rows`, since labels are read by the column."""

    def __init__(
        self, names: Sequence[str], columns: Columns, rows: Callable[[], Iterable[Mapping[str, object]]]
    ) -> None:
        self._columns, self._others = columns, OtherCells(names, columns)
        unread = [name for name in names if name not in columns.used]
        self._decisions = Decisions(rows(), unread if columns.labels or columns.rationale else ())
        accepted = () if columns.label is None else filter(self._decisions.accept, rows())
        self._labels = LabelCells(cell(cells, columns.label) for cells in accepted)
        self.notes = [*self._labels.notes, *self._decisions.notes]

    def example(self, cells: Mapping[str, object], position: str | None) -> Example:
        """`position` is the example's id if the row has none."""
        columns = self._columns
        texts = [as_text(cell(cells, columns.text), columns.text)]
        if columns.pair is not None and (pair := cell(cells, columns.pair)) is not None:
            texts.append(as_text(pair, columns.pair))
        own = as_id(cell(cells, columns.id))
        is_accepted = self._decisions.accept(cells)
        annotated = cells if is_accepted else {}
        written = as_labels(value := cell(annotated, columns.label))
        labels: list[str] | None = self._labels.labels(value) if is_accepted else None
        if columns.marks:
            labels = marked_labels({name: cell(annotated, name) for name in columns.marks})
        return Example(
            texts[0],
            text_pair=texts[1] if len(texts) > 1 else None,
            answer=as_answer(cell(cells, columns.answer)),
            focus=as_focus(cell(cells, columns.focus)),
            id=position if own is None else own,
            labels=labels or (),
            written_labels=tuple(written) if written != labels or may_be_joined(value) else (),
            label_columns=() if labels is None else columns.labels,
            rationale=as_rationale(cell(annotated, columns.rationale), texts),
            columns=self._others.of(cells),
        )


def as_dataset(read: Iterable[Example | BadRow], name: str, notes: Sequence[str]) -> Dataset:
    rows = list(read)
    examples = [row for row in rows if isinstance(row, Example)]
    failures = [row.error for row in rows if isinstance(row, BadRow)]
    multi_label = any(len(example.labels) > 1 for example in examples)
    skipped = {"unreadable_row": len(failures)} if failures else {}
    return Dataset(examples, name, multi_label, skipped, failures, notes)
