"""Reads a table as examples. All its rows are checked when it is opened, and then streamed."""

import hashlib
import shutil
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from whyword.data.example import Dataset, Example
from whyword.data.logs.otlp import INPUT
from whyword.data.tables import names
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.cells.values import as_id
from whyword.data.tables.columns.choice import choose_columns
from whyword.data.tables.examples import ExampleMaker
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import naming_file
from whyword.data.tables.readers.folders import read_folder
from whyword.data.tables.readers.formats import read_source
from whyword.data.tables.readers.unpacking import temporary_file, unpacked
from whyword.data.tables.rows import NO_MESSAGES, BadRow, Row, Source, counted
from whyword.errors import InputError

_NO_ID = "Rows without an id, which got their position instead"
_NO_PAIR = "Rows without a second text, which were read as single texts"


class Table:
    """The rows of a file or a data frame, which can be iterated in order any number of times.

    Without `annotations`, labels and rationales are not read. Iterating stops once `has_changed` is true.

    Attributes:
        name: The table's name, as a report shows it.
        notes: Messages for the user about how the table was read.
        digest: A SHA-256 of the rows and of the columns that are read. It does not depend on the path.
        has_a_list: Whether any row holds documents or messages, even if most do not.
    """

    def __init__(
        self,
        source: Source,
        name: str,
        layout: Layout,
        annotations: bool,
        has_changed: Callable[[], bool] = lambda: False,
    ) -> None:
        source = _without_other_spans(source)
        if not any(source.data()):
            raise InputError("There are no rows of data. Give a file with at least one text.")
        self.source, self.name, self._has_changed = source, name, has_changed
        self.columns, column_notes = choose_columns(source, layout, annotations=annotations)
        if _index_counts_rows(source):  # such an index is neither read as the ids nor kept
            if self.columns.id == source.index and layout.id_column is None:
                self.columns = self.columns._replace(id=None)
            source = replace(source, columns=[column for column in source.columns if column != source.index])
        if layout.turn is not None and not (self.columns.log and self.columns.log.question is None):
            raise InputError("--turn goes with messages, and the table holds none. Drop it.")
        self.has_a_list = self.has_lists
        self._length, self.digest, row_notes = self._survey()
        self._maker = ExampleMaker(source, self.columns, layout.turn)
        self.notes = [*source.notes, *column_notes, *row_notes, *self._maker.notes]

    @property
    def has_pairs(self) -> bool:
        return len(self.columns.texts) > 1

    @property
    def has_lists(self) -> bool:
        """Whether the table is a log, whose inputs are lists of documents or of messages."""
        return self.columns.log is not None

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Example | BadRow]:
        with naming_file(self.name):
            for position, row in enumerate(self.source.data()):
                self._require_unchanged()
                yield self._read(row, str(position))
            self._require_unchanged()

    def example(self, id_: str) -> Example:
        """Returns the row with the id. Raises InputError if it is unreadable, or not the only such row."""
        found, first_ids = [], list[str]()
        for position, row in enumerate(self.source.data()):
            own = str(position if (given := self._id(row)) is None else given)
            first_ids += [own][: 3 - len(first_ids)]
            if own == id_:
                found.append((row.place, self._read(row, str(position))))
            if found[1:]:
                raise InputError(
                    f"{found[0][0]} and {row.place.lower()} both have the id {id_!r:.60}. Name a column "
                    "whose ids differ with --id-column."
                )
        if not found:
            kind = f"in the column {self.columns.id!r}" if self.columns.id else "the rows' positions from 0"
            shown = ", ".join(f"{each!r:.40}" for each in first_ids)
            raise InputError(
                f"None of the {len(self):,} rows has the id {id_!r:.60}. The ids are {kind}, such as {shown}."
            )
        if isinstance(row_read := found[0][1], BadRow):
            raise InputError(row_read.error)
        return row_read

    def dataset(self) -> Dataset:
        rows = list(self)
        examples = [row for row in rows if isinstance(row, Example)]
        failures = [row.error for row in rows if isinstance(row, BadRow)]
        return Dataset(examples, self.name, +Counter(unreadable_row=len(failures)), failures, self.notes)

    def _require_unchanged(self) -> None:
        if self._has_changed():
            raise InputError("The file changed while it was read. Run the command again.")

    def _read(self, row: Row, position: str) -> Example | BadRow:
        try:
            return self._maker.example(row.checked(), position)
        except InputError as error:
            return BadRow(position if (id_ := self._id(row)) is None else id_, f"{row.place}: {error}")

    def _id(self, row: Row) -> str | int | None:
        try:
            return as_id(cell(row.cells, self.columns.id))
        except InputError:  # _read reports the error
            return None

    def _survey(self) -> tuple[int, str, list[str]]:
        """Reads every row, to find errors before any work is done. Returns their number, digest and notes."""
        counts, length = Counter[str](), 0
        chosen = self.columns if self.has_lists else self.columns[:-1]
        digest = hashlib.sha256(ascii([self.source.columns, *chosen]).encode())
        # The ids go into a temporary database on disk, since a set would grow with the file.
        with closing(sqlite3.connect("")) as ids:
            ids.execute("create table ids (id text)")
            for row in self.source.rows():
                digest.update(repr((row.place, row.cells, row.error)).encode())
                if row.note:
                    counts[row.note] += 1
                if not row.is_data:
                    continue
                if self.columns.id is not None:
                    id_ = self._id(row)
                    counts[_NO_ID] += id_ is None and not row.error
                    ids.execute("insert into ids values (?)", [str(length if id_ is None else id_)])
                if self.has_pairs and not self.has_lists and not row.error:
                    counts[_NO_PAIR] += any(cell(row.cells, name) is None for name in self.columns.texts[1:])
                self.has_a_list |= isinstance(cell(row.cells, self.columns.texts[0]), list)
                length += 1
            query = "select count(*), min(id) from (select id from ids group by id having count(*) > 1)"
            repeated, first = ids.execute(query).fetchone()
        note = f"Repeated ids: {repeated:,}, such as {first!r:.40}. Every row was kept."
        return length, digest.hexdigest(), counted(counts) + ([note] if repeated else [])


def _without_other_spans(source: Source) -> Source:
    """Skips the spans of a trace that are no calls of a model, such as those of tools and of a database."""
    paths = [*names.matching(source.columns, [INPUT, f"attributes.{INPUT}"])]
    paths += [f"{column}.{INPUT}" for column in names.matching(source.columns, ["attributes"])]

    def has_messages(row: Row) -> bool:
        attributes = cell(row.cells, "attributes")  # a CSV's cell holds them as JSON
        is_written = isinstance(attributes, str) and INPUT in attributes
        return is_written or any(cell(row.cells, path) is not None for path in paths)

    def rows() -> Iterator[Row]:
        for row in source.rows():
            is_other = row.cells is not None and not row.error and not has_messages(row)
            yield Row(row.place, note=NO_MESSAGES) if is_other else row

    return replace(source, rows=rows) if paths and any(map(has_messages, source.data())) else source


def _index_counts_rows(source: Source) -> bool:
    """Tells whether there is an index that has no usual name for ids, and is just the rows' positions."""
    if source.index is None or names.matching([source.index], names.ID):
        return False
    return all(str(cell(row.cells, source.index)) == str(at) for at, row in enumerate(source.data()))


@contextmanager
def open_table(path: Path | str, layout: Layout, *, annotations: bool) -> Iterator[Table]:
    """Opens a file, a folder or, for "-", standard input. Raises InputError if it cannot be used at all."""
    piped, path = str(path) == "-", Path(path)
    name = "standard input" if piped else path.absolute().name
    with ExitStack() as cleanup:
        with naming_file(name if piped else str(path)):
            if piped and (sys.stdin is None or sys.stdin.isatty()):
                raise InputError("Nothing is piped in. Pipe a file in, or give its path.")
            if piped or not (path.is_file() or path.is_dir()):  # copy a pipe, which can be read only once
                stream = sys.stdin.buffer if piped else cleanup.enter_context(path.open("rb"))
                with (path := temporary_file(path.suffix, cleanup)).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            if path.is_dir():  # a folder may change, since results may be written into it
                table = Table(read_folder(path.absolute(), layout, cleanup), name, layout, annotations)
            else:
                file, notes = unpacked(path.absolute(), cleanup)
                before, source = _size_and_time(file), read_source(file, layout, notes)
                table = Table(source, name, layout, annotations, lambda: _size_and_time(file) != before)
        yield table


def _size_and_time(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def read_dataset(path: Path | str, layout: Layout) -> Dataset:
    """Returns all of a file's examples, with their labels and rationales."""
    with open_table(path, layout, annotations=True) as table:
        return table.dataset()
