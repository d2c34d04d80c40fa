"""An output file that grows row by row, and the journal beside it that lets a stopped run resume.

The journal's first line describes the run. Each further line is the `Piece` of one row of the output, with a
length and a checksum in place of its content. It is on disk before that row is, so anything else in the
output was not written by whyword.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from whyword.errors import InputError, reporting_os_errors
from whyword.runs.locks import lock

_VERSION, _FORMAT = "version of whyword", 2  # of journals and work files. Another one's run is not resumed
_RESUME = "The finished rows are kept. Fix that, and run the same command to resume."
_CHANGED = "{} was changed after whyword wrote it"
_LONGEST_DESCRIPTION = 2**20
_ENTRY = TypeAdapter(tuple[NonNegativeInt, int, bool, bool, float | None])

Description = Mapping[str, object]  # JSON of what decides the results, by the names that an error gives them
Sketches = dict[int, float]  # by the position of each row that has one


class CannotResumeError(InputError):
    """A file holds something other than the start of this run."""

    def __init__(self, cause: str, remedy: str = "Choose another name") -> None:
        super().__init__(f"{cause}. {remedy}, or use --overwrite to start again.")


class Piece(NamedTuple):
    """One row's part of the output."""

    content: bytes
    failed: bool = False
    warned: bool = False
    sketch: float | None = None  # of the model's output for the row, by which a change of the model shows


@dataclass
class Counts:
    rows: int = 0
    failed: int = 0
    warned: int = 0

    def add(self, failed: bool, warned: bool) -> None:
        self.rows, self.failed, self.warned = self.rows + 1, self.failed + failed, self.warned + warned


@contextmanager
def locked(path: Path, is_temporary: bool = False) -> Iterator["Output"]:
    """Opens an output file for one run alone. If it is new or temporary, and empty in the end, it is removed.

    The lock is on the journal, because on Windows nobody could open a locked page while it grows.
    """
    real, stays = path.resolve(), path.exists() and not is_temporary
    journal_path, is_unused = real.with_name(f".{real.name}.whyword"), False
    with reporting_os_errors("write", path, _RESUME):
        try:
            with journal_path.open("a+b") as journal:
                lock(journal, path)
                try:
                    with path.open("a+b") as file:
                        yield Output(path, file, journal)
                finally:
                    if not stays and path.exists() and not path.stat().st_size:
                        path.unlink()
                    is_unused = not (path.exists() and _size(journal))
        finally:
            if is_unused:  # Windows removes only a closed file
                journal_path.unlink(missing_ok=True)


class Output:
    """`begun` describes the run that wrote the file, if any did. `counts` is of the rows that are resumed."""

    def __init__(self, path: Path, file: IO[bytes], journal: IO[bytes]) -> None:
        self._name, self._file, self._journal = repr(str(path)), file, journal
        self.counts, self.begun = Counts(), dict[str, Any]()
        journal.seek(0)
        with suppress(TypeError, ValueError):
            self.begun = {**json.loads(journal.readline(_LONGEST_DESCRIPTION))} if _size(file) else {}

    def require_journal(self, cause: str = "{} exists, and is not the output of a run") -> None:
        """Refuses a file that has content but no journal. This check needs no model."""
        if _size(self._file) and not self.begun:
            raise CannotResumeError(cause.format(self._name))

    def resume(
        self, run: Description, head: bytes, opening: bytes, recheck: Callable[[Sketches], None]
    ) -> bool:
        """Goes on after the last whole row. Returns False if not even the file's `head` is whole.

        Each row begins with `opening`. `recheck` gets the rows' sketches, and may refuse them.

        Raises:
            CannotResumeError: The file is not the start of the same `run`. Nothing has been changed.
        """
        if not _size(self._file):
            return False
        self.require_journal()
        changed = [key for key in run if self.begun.get(key) != run[key]]
        if self.begun.get(_VERSION) != _FORMAT or not (changed or self.begun.get("head") == zlib.crc32(head)):
            changed = [_VERSION]
        if changed:
            raise CannotResumeError(
                f"{self._name} was written with another {' and '.join(changed)}, so this run cannot resume it"
            )
        self._file.seek(0)
        if (found := self._file.read(len(head))) != head:
            self._require(head.startswith(found))
            return False
        length, journal_length, sketches = self._whole_rows(opening)
        recheck(sketches)
        self._file.truncate(length)
        self._journal.truncate(journal_length)
        return True

    def begin(self, run: Description, head: bytes) -> None:
        self.counts = Counts()
        self._file.truncate(0)
        self._journal.truncate(0)
        description = json.dumps({_VERSION: _FORMAT, **run, "head": zlib.crc32(head)})
        _write(self._journal, description.encode() + b"\n")
        _write(self._file, head)

    def add(self, pieces: Sequence[Piece]) -> None:
        entries = (json.dumps([len(content), zlib.crc32(content), *rest]) + "\n" for content, *rest in pieces)
        _write(self._journal, "".join(entries).encode())
        _write(self._file, b"".join(piece.content for piece in pieces))

    def _whole_rows(self, opening: bytes) -> tuple[int, int, Sketches]:
        """Counts the whole rows after the head, and returns where they end in both files."""
        ends, sketches = (self._file.tell(), self._journal.tell()), Sketches()
        while (entry := self._journal.readline()).endswith(b"\n"):
            try:
                length, checksum, failed, warned, sketch = _ENTRY.validate_json(entry)
            except ValidationError as error:
                raise CannotResumeError(_CHANGED.format(self._name)) from error
            if len(rest := self._file.read(length)) < length:
                break
            self._require(zlib.crc32(rest) == checksum)
            if sketch is not None:
                sketches[self.counts.rows] = sketch
            self.counts.add(failed, warned)
            ends = self._file.tell(), self._journal.tell()
        else:  # the journal knows of nothing more, so at most a record's torn start may follow
            rest = self._file.read()
            self._require(not rest or (bool(opening) and b"\n" not in rest))
        self._require(rest[: len(opening)] == opening[: len(rest)])
        return *ends, sketches

    def _require(self, is_as_written: bool) -> None:
        if not is_as_written:
            raise CannotResumeError(_CHANGED.format(self._name))


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _write(file: IO[bytes], content: bytes) -> None:
    file.write(content)
    file.flush()
    os.fsync(file.fileno())
