"""Reads a user's file as examples. The whole file is checked when it is opened, and then streamed."""

import shutil
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from whyword.data.example import Dataset, Example
from whyword.data.tables import names
from whyword.data.tables.cells import as_answer, as_focus, as_id, as_labels, as_text
from whyword.data.tables.columns import Columns, choose_columns, matching
from whyword.data.tables.content import Content
from whyword.data.tables.formats import read_source
from whyword.data.tables.label_cells import labels_in, survey_labels
from whyword.data.tables.layout import Layout
from whyword.data.tables.lookup import cell
from whyword.data.tables.rationales import as_rationale
from whyword.data.tables.reading import Reading, content_of
from whyword.data.tables.released import released_reading
from whyword.data.tables.rows import BadRow, Row, Source
from whyword.data.tables.unpacking import temporary_file, unpacked
from whyword.errors import InputError, first_line

_NO_ID = "Rows without an id, which got their position instead"
_NO_PAIR = "Rows without a second text, which were read as single texts"


class Table:
    """The rows of a file, which can be iterated in order any number of times. `open_table` makes one.

    Attributes:
        name: The file's name, as a report shows it.
        notes: Messages for the user about how the file was read.
        digest: A SHA-256 of the unpacked bytes and of how they are read. It does not depend on the path.
    """

    def __init__(
        self,
        path: Path,
        name: str,
        layout: Layout,
        annotations: bool,
        resumes: str | None,
        cleanup: ExitStack,
    ) -> None:
        self.name = name
        self._path, archive_notes = unpacked(path, cleanup)
        self._when_opened = self._size_and_time()
        reading, self.digest = _reading(self._path, layout, annotations, resumes)
        self.source, self._columns = reading.source, reading.columns
        self._length, row_notes = self._check_rows()
        label = self._columns.label
        cells = () if label is None else (cell(row.cells or {}, label) for row in self.source.rows())
        self._spellings, label_notes = survey_labels(cells)
        self.notes: list[str] = [*archive_notes, *reading.notes, *row_notes, *label_notes]
        self._cleanup = cleanup.pop_all()  # from here on, the table removes the temporary files

    @property
    def has_pairs(self) -> bool:
        return self._columns.pair is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Example | BadRow]:
        with naming_file(self.name):
            for position, row in enumerate(row for row in self.source.rows() if row.is_data):
                self._check_unchanged()
                yield self._read(row, str(position))
            self._check_unchanged()

    def to_dataset(self) -> Dataset:
        rows = list(self)
        examples = [row for row in rows if isinstance(row, Example)]
        failures = [row.error for row in rows if isinstance(row, BadRow)]
        multi_label = any(len(example.labels) > 1 for example in examples)
        skipped = {"unreadable_row": len(failures)} if failures else {}
        return Dataset(examples, self.name, multi_label, skipped, failures, self.notes)

    def _read(self, row: Row, position: str) -> Example | BadRow:
        try:
            if row.error:
                raise InputError(row.error)
            return _example(row.cells or {}, self._columns, position, self._spellings)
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
            for row in self.source.rows():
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

    def _size_and_time(self) -> tuple[int, int] | None:
        if self._path.is_dir():  # a folder may change, since results may be written into it
            return None
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    def _check_unchanged(self) -> None:
        if self._size_and_time() != self._when_opened:
            raise InputError("The file changed while it was read. Run the command again.")


def open_table(path: Path | str, layout: Layout, *, annotations: bool, resumes: str | None = None) -> Table:
    """Opens a file, a folder or, for "-", standard input. Raises InputError if it cannot be used at all.

    Without `annotations`, labels and rationales are not read. `resumes` is the digest in the journal of a run
    that goes on. If only the way in which release 0.1.0 read the file gives that digest, it is read that way.
    """
    piped, path = str(path) == "-", Path(path)
    name = "standard input" if piped else path.absolute().name
    with naming_file(name if piped else str(path)), ExitStack() as stack:
        if piped or not (path.is_file() or path.is_dir()):  # copy a pipe, which can be read only once
            if piped and (sys.stdin is None or sys.stdin.isatty()):
                raise InputError("Nothing is piped in. Pipe a file in, or give its path.")
            stream = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
            path = temporary_file(path.suffix, stack)
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        return Table(path.absolute(), name, layout, annotations, resumes, stack)


def _reading(path: Path, layout: Layout, annotations: bool, resumes: str | None) -> tuple[Reading, str]:
    """Returns the way to read a file, and its digest."""
    try:
        reading = Reading.of(read_source(path, layout), layout, annotations)
    except InputError:
        if resumes and (released := released_reading(path, layout, annotations, resumes)):
            return released, resumes
        raise
    digest = reading.digest(content_of(path, reading.source))
    if resumes and resumes != digest and (released := released_reading(path, layout, annotations, resumes)):
        return released, resumes
    return reading, digest


def read_dataset(path: Path | str, layout: Layout) -> Dataset:
    """Returns all of a file's examples, with their labels and rationales."""
    with open_table(path, layout, annotations=True) as table:
        return table.to_dataset()


def example_from(record: Mapping[str, Any]) -> Example:
    """Converts a dictionary, whose keys are named like a table's columns, to an example.

    The keys `answer` and `focus` may mean something else to the caller, so a value that does not fit is None.
    """
    # NumPy's arrays and numbers become Python's.
    cells = {
        str(name): value.tolist() if hasattr(value, "tolist") else value for name, value in record.items()
    }
    if not any(names.key(name) in names.TEXT_KEYS for name in cells):
        raise InputError(f"The example with the keys {list(cells)!r:.100} has no text. Add the key 'text'.")
    # One row is too small a sample to overrule a usual name, so the other cells are hidden from the choice.
    named = {name: cells[name] for name in matching(list(cells), names.TEXT)}
    shown = named if any(Content.of([named], name).words for name in named) or "text" in named else cells
    source = Source(list(cells), lambda: iter([Row("", shown)]), {})
    try:
        columns, _ = choose_columns(source, Layout(), annotations=True)
    except InputError:
        raise InputError(
            f"The keys {list(cells)!r:.100} are ambiguous. Use text, text_pair, id, label and rationale."
        ) from None
    example = _example(cells, columns, None, {})
    with suppress(ValueError, TypeError):
        example = replace(example, answer=as_answer(cell(cells, "answer")))
    with suppress(ValueError, TypeError):
        example = replace(example, focus=as_focus(cell(cells, "focus")))
    return example


def _example(
    cells: Mapping[str, object], columns: Columns, position: str | None, spellings: Mapping[str, str]
) -> Example:
    texts = [as_text(cell(cells, columns.text), columns.text)]
    if columns.pair is not None and (pair := cell(cells, columns.pair)) is not None:
        texts.append(as_text(pair, columns.pair))
    own = as_id(cell(cells, columns.id))
    written = as_labels(value := cell(cells, columns.label))
    labels = list(dict.fromkeys(spellings.get(label, label) for label in labels_in(value)))
    return Example(
        texts[0],
        text_pair=texts[1] if len(texts) > 1 else None,
        answer=as_answer(cell(cells, columns.answer)),
        focus=as_focus(cell(cells, columns.focus)),
        id=position if own is None else own,
        labels=labels,
        written_labels=() if written == labels else tuple(written),
        rationale=as_rationale(cell(cells, columns.rationale), texts),
    )


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Puts the file's name in front of an InputError, and turns an OSError into such an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or name} does not exist. Check the path.") from None
    except OSError as error:
        cause = error.strerror or first_line(error)
        raise InputError(f"{error.filename or name} cannot be read ({cause}). Check the file.") from None
