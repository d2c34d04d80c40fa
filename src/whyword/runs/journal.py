"""An output file that grows row by row, and the journal beside it that lets a stopped run resume.

The journal's first line describes the run. Each further line gives the length and checksum of one row of the
output, and is on disk before that row is. So anything else in the output was not written by whyword.
"""

import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

from whyword.errors import InputError, reporting_os_errors
from whyword.runs.locks import lock

_ELSEWHERE = "Choose another name, or use --overwrite to start again."
_RESUME = "The finished rows are kept. Fix that, and run the same command to resume."
_LONGEST_DESCRIPTION = 2**20
_ENTRY = re.compile(rb"(\d+) (\d+) (\d) (\d)(?: (-?\d+\.\d+))?\s+")

Sketches = dict[int, float | None]  # by the position of each row that was explained
Check = Callable[[Sketches], bool]


class Piece(NamedTuple):
    """One row's part of the output."""

    content: bytes
    failed: bool = False
    warned: bool = False
    sketch: float | None = None  # of the model's output for the row, by which a change of the model shows


class Frame(NamedTuple):
    """The bytes that an output begins with, and those that each of its rows begins with."""

    head: bytes
    opening: bytes
    # The length and checksum of the head that release 0.1.0 wrote, if it differs. Its journals lack them.
    first_release_head: tuple[int, int] | None = None


@dataclass
class Counts:
    rows: int = 0
    failed: int = 0
    warned: int = 0

    def add(self, failed: bool, warned: bool) -> None:
        self.rows, self.failed, self.warned = self.rows + 1, self.failed + failed, self.warned + warned


@contextmanager
def locked(path: Path) -> Iterator["Output"]:
    """Opens and locks an output file. A new one that stays empty is removed again."""
    existed = path.exists()
    with reporting_os_errors("write", path, _RESUME), FileIO(path, "a+") as file:
        lock(file, path)
        try:
            yield Output(path, file)
        finally:
            if not existed and not path.stat().st_size and sys.platform != "win32":
                path.unlink()


class Output:
    def __init__(self, path: Path, file: FileIO) -> None:
        self._path, self._file = path, file
        real = path.resolve()
        self._journal = real.with_name(f".{real.name}.whyword")
        self.counts = Counts()

    def require_own(self) -> None:
        """Refuses a file that has content but no journal. This check needs no model."""
        if self._size and self._described() is None:
            raise InputError(f"{str(self._path)!r} exists, and is not the output of a run. {_ELSEWHERE}")

    @property
    def begun(self) -> dict[str, Any]:
        """The description of the run that wrote the file. It is empty for a new file."""
        return (self._size and self._described()) or {}

    def start(self, run: Mapping[str, str | None], frame: Frame, total: int, overwrite: bool) -> None:
        """Resumes the run if it can, or else begins the file."""
        if not self.resume(run, frame, total, overwrite):
            self.begin(run, frame)

    def resume(
        self,
        run: Mapping[str, str | None],
        frame: Frame,
        total: int,
        overwrite: bool,
        is_current: Check | None = None,
    ) -> bool:
        """Goes on after the last whole row, if the journal describes the same `run`.

        Returns False if the file may be begun anew: with `overwrite`, all but an unfinished run may.
        `is_current` gets each row's sketch before anything is changed, and says whether to keep the rows.
        """
        try:
            whole = self._whole_rows(run, frame) if self._size else None
        except InputError:
            if overwrite:
                return False
            raise
        if whole is None or (overwrite and self.counts.rows == total):
            return False
        length, journal_length, sketches = whole
        if is_current and not is_current(sketches):
            return False
        self._file.truncate(length)
        os.truncate(self._journal, journal_length)
        return True

    def begin(self, run: Mapping[str, str | None], frame: Frame) -> None:
        self.counts = Counts()
        self._file.truncate(0)
        self._journal.write_bytes(json.dumps({**run, "head": _summed(frame.head)}).encode() + b"\n")
        _write(self._file, frame.head)

    def add(self, pieces: Sequence[Piece]) -> None:
        entries = [
            f"{len(p.content)} {zlib.crc32(p.content)} {p.failed:d} {p.warned:d}"
            + ("\n" if p.sketch is None else f" {p.sketch:.6f}\n")
            for p in pieces
        ]
        with FileIO(self._journal, "a") as journal:
            _write(journal, "".join(entries).encode())
        _write(self._file, b"".join(piece.content for piece in pieces))
        for piece in pieces:
            self.counts.add(piece.failed, piece.warned)

    @property
    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _described(self) -> dict[str, Any] | None:
        try:
            with self._journal.open("rb") as journal:
                run = json.loads(journal.readline(_LONGEST_DESCRIPTION))
        except (FileNotFoundError, ValueError):
            return None
        return run if isinstance(run, dict) else None

    def _whole_rows(self, run: Mapping[str, str | None], frame: Frame) -> tuple[int, int, Sketches] | None:
        """Returns the bytes that the whole rows take in both files, or None if not even the head is whole."""
        self.require_own()
        before = self._described() or {}
        if changed := [key for key in run if before.get(key) != run[key]]:
            raise InputError(
                f"{str(self._path)!r} was written with another {' and '.join(changed)}, so this run "
                f"cannot resume it. {_ELSEWHERE}"
            )
        self._file.seek(0)
        head = before.get("head") or list(frame.first_release_head or _summed(frame.head))
        self._require(isinstance(head, list) and type(head[0]) is int)
        if _summed(found := self._file.read(head[0])) != head:
            self._require(frame.head.startswith(found))
            return None
        kept, rest, opening, sketches = len(found), None, frame.opening, Sketches()
        with self._journal.open("rb") as journal:
            entries = len(journal.readline())
            for entry in journal:
                if not entry.endswith(b"\n"):
                    break
                length, checksum, failed, warned, sketch = self._numbers(entry)
                content = self._file.read(length)
                if len(content) < length:
                    rest = content
                    break
                self._require(zlib.crc32(content) == checksum)
                if sketch or not failed:
                    sketches[self.counts.rows] = float(sketch) if sketch else None
                self.counts.add(bool(failed), bool(warned))
                kept, entries = kept + length, entries + len(entry)
            if rest is None:  # the journal knows of nothing more, so at most a record's torn start may follow
                rest = self._file.readall()
                self._require(not rest or (bool(opening) and b"\n" not in rest))
            self._require(rest[: len(opening)] == opening[: len(rest)])
        return kept, entries, sketches

    def _numbers(self, entry: bytes) -> tuple[int, int, int, int, bytes | None]:
        self._require(bool(found := _ENTRY.fullmatch(entry)))
        assert found is not None
        return int(found[1]), int(found[2]), int(found[3]), int(found[4]), found[5]

    def _require(self, is_own: bool) -> None:
        if not is_own:
            raise InputError(f"{str(self._path)!r} was changed after whyword wrote it. {_ELSEWHERE}")


def _summed(content: bytes) -> list[int]:
    return [len(content), zlib.crc32(content)]


def _write(file: FileIO, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]
    os.fsync(file.fileno())
