"""Reads a user's file as examples. The whole file is checked when it is opened, and then streamed."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from whyword.data.example import Dataset, Example
from whyword.data.tables import names
from whyword.data.tables.cells import as_answer, as_focus
from whyword.data.tables.columns import choose_columns, matching
from whyword.data.tables.content import Content
from whyword.data.tables.formats import read_source
from whyword.data.tables.labels.decisions import DECISIONS
from whyword.data.tables.layout import Layout
from whyword.data.tables.lookup import cell
from whyword.data.tables.readers.folders import read_folder
from whyword.data.tables.readers.in_memory import frame_cells
from whyword.data.tables.readers.unpacking import temporary_file, unpacked
from whyword.data.tables.reading import Reading, content_of
from whyword.data.tables.released import released_reading
from whyword.data.tables.row_reader import ExampleMaker, RowReader, as_dataset
from whyword.data.tables.rows import BadRow, Row, Source
from whyword.errors import InputError, first_line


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
        reading, self.digest = _reading(self._path, layout, annotations, resumes, cleanup)
        self.source, self.columns = reading.source, reading.columns
        self._rows = RowReader(reading)
        self.notes: list[str] = [*archive_notes, *self._rows.notes]
        self._cleanup = cleanup.pop_all()  # from here on, the table removes the temporary files

    @property
    def has_pairs(self) -> bool:
        return self.columns.pair is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Example | BadRow]:
        with naming_file(self.name):
            for row in self._rows:
                self._check_unchanged()
                yield row
            self._check_unchanged()

    def to_dataset(self) -> Dataset:
        return as_dataset(self, self.name, self.notes)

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


def _reading(
    path: Path, layout: Layout, annotations: bool, resumes: str | None, cleanup: ExitStack
) -> tuple[Reading, str]:
    """Returns the way to read a file, and its digest."""
    try:
        source = read_folder(path, layout, cleanup) if path.is_dir() else read_source(path, layout)
        reading = Reading.of(source, layout, annotations)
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
    cells = frame_cells(record.items())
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
    with suppress(ValueError, TypeError):
        if (answer := as_answer(cell(cells, "answer"))) and not (answer in DECISIONS and columns.label):
            columns = replace(columns, answer="answer")
    with suppress(ValueError, TypeError):
        columns = replace(columns, focus="focus") if as_focus(cell(cells, "focus")) else columns
    return ExampleMaker(list(cells), columns, lambda: [cells]).example(cells, None)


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
