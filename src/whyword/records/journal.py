"""An output file that grows row by row, and the journal beside it that lets a run go on after any stop.

The journal's first line describes the run. Each further line gives the length and checksum of one row of the
output, and is on disk before that row is. So whatever else the output holds is not whyword's.
"""

import json
import os
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from whyword.errors import InputError
from whyword.records.locks import lock

_ELSEWHERE = "Choose another name, or use --overwrite to start again."
_LONGEST_DESCRIPTION = 2**20


class Piece(NamedTuple):
    """A row's part of the output."""

    content: bytes
    failed: bool = False
    warned: bool = False


@contextmanager
def locked(path: Path) -> Iterator["Output"]:
    """An output that stayed empty is removed."""
    existed = path.exists()
    with _saying(path), FileIO(path, "a+") as file:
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
        self.rows = self.failed = self.warned = 0

    def require_own(self) -> None:
        """What can be known before the model is."""
        if self._size and self._described() is None:
            raise InputError(f"{str(self._path)!r} exists, and is not the output of a run. {_ELSEWHERE}")

    def start(self, run: Mapping[str, str], head: bytes, opening: bytes, total: int, overwrite: bool) -> None:
        """Goes on after the last whole row. The output begins with `head`, and each row with `opening`.

        `overwrite` replaces anything but an unfinished run of the same command.
        """
        try:
            if self._size and self._recover(run, head, opening) and not (overwrite and self.rows == total):
                return
        except InputError:
            if not overwrite:
                raise
        self.rows = self.failed = self.warned = 0
        self._file.truncate(0)
        self._journal.write_bytes(json.dumps(run).encode() + b"\n")
        _write(self._file, head)

    def add(self, pieces: Sequence[Piece]) -> None:
        entries = [f"{len(p.content)} {zlib.crc32(p.content)} {p.failed:d} {p.warned:d}\n" for p in pieces]
        with FileIO(self._journal, "a") as journal:
            _write(journal, "".join(entries).encode())
        _write(self._file, b"".join(piece.content for piece in pieces))
        for piece in pieces:
            self._count(piece.failed, piece.warned)

    @property
    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _described(self) -> dict[str, str] | None:
        try:
            with self._journal.open("rb") as journal:
                run = json.loads(journal.readline(_LONGEST_DESCRIPTION))
        except (FileNotFoundError, ValueError):
            return None
        return run if isinstance(run, dict) else None

    def _recover(self, run: Mapping[str, str], head: bytes, opening: bytes) -> bool:
        """Cuts both files back to the rows that are whole. False if not even the head is."""
        self.require_own()
        before = self._described() or {}
        if changed := [key for key in run if before.get(key) != run[key]]:
            raise InputError(
                f"{str(self._path)!r} was written with another {' and '.join(changed)}, so this run "
                f"cannot go on with it. {_ELSEWHERE}"
            )
        self._file.seek(0)
        if (found := self._file.read(len(head))) != head:
            self._require(head.startswith(found))
            return False
        kept, rest = len(head), None
        with self._journal.open("r+b") as journal:
            entries = len(journal.readline())
            for entry in journal:
                if not entry.endswith(b"\n"):
                    break
                length, checksum, failed, warned = self._numbers(entry)
                content = self._file.read(length)
                if len(content) < length:
                    rest = content
                    break
                self._require(zlib.crc32(content) == checksum)
                self._count(bool(failed), bool(warned))
                kept, entries = kept + length, entries + len(entry)
            if rest is None:  # the journal knows of nothing more, so at most a record's torn start may follow
                rest = self._file.readall()
                self._require(not rest or (bool(opening) and b"\n" not in rest))
            self._require(rest[: len(opening)] == opening[: len(rest)])
            self._file.truncate(kept)
            journal.truncate(entries)
        return True

    def _numbers(self, entry: bytes) -> list[int]:
        self._require(len(entry.split()) == 4 and all(part.isdigit() for part in entry.split()))
        return [int(part) for part in entry.split()]

    def _require(self, is_own: bool) -> None:
        if not is_own:
            raise InputError(f"{str(self._path)!r} was changed after whyword wrote it. {_ELSEWHERE}")

    def _count(self, failed: bool, warned: bool) -> None:
        self.rows, self.failed, self.warned = self.rows + 1, self.failed + failed, self.warned + warned


def _write(file: FileIO, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]
    os.fsync(file.fileno())


@contextmanager
def _saying(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {str(path)!r}: {error.strerror}. What is done is kept: once that is put right, "
            "the same command goes on."
        ) from error
