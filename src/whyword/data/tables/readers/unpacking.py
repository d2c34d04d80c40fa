"""Unpacks a compressed file, or the one table in a zip archive, to a temporary file."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from whyword.data.tables.limits import MAX_PACKING_RATIO, MAX_UNPACKED_BYTES, UNPACKED_BYTES_AT_ANY_RATIO
from whyword.data.tables.readers.formats import by_ending
from whyword.errors import InputError, first_line, listed, reporting_os_errors

_STREAMS: dict[bytes, Callable[[IO[bytes]], BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP = rb"PK(\x03\x04|\x05\x06)"
_OFFICE_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}  # a workbook is a zip archive too
_HIDDEN_OR_FOLDER = re.compile(r"(^|[/\\])(\.[^./\\]|__MACOSX[/\\])|[/\\]$")
_ROOM = "Set TMPDIR to a folder with room for the unpacked file."
DAMAGE = BadZipFile, EOFError, RuntimeError, lzma.LZMAError, zlib.error  # what a damaged archive raises


def unpacked(path: Path, cleanup: ExitStack) -> tuple[Path, list[str]]:
    """Returns the path of a file's unpacked copy, with notes. A file that is not packed is its own copy."""
    with path.open("rb") as file:
        try:
            start = file.peek(10)
            for signature, open_stream in _STREAMS.items():
                if re.match(signature, start):
                    ending = path.suffix if by_ending(path.suffix) else Path(path.stem).suffix
                    return _copy(open_stream(file), file.tell, temporary_file(ending, cleanup)), []
            is_zip = re.match(_ZIP, start) and by_ending(path.suffix) not in ("xlsx", "xlsb", "ods")
            if not is_zip or _OFFICE_MEMBERS.intersection((archive := ZipFile(file)).namelist()):
                return path, []
            member, notes = _only_table(archive)
            _check_size(member.file_size, member.compress_size)
            copy = temporary_file(PurePosixPath(member.filename).suffix, cleanup)
            return _copy(archive.open(member.filename), lambda: member.compress_size, copy), notes
        except (OSError, UnicodeError, *DAMAGE) as error:
            raise InputError(
                f"The file cannot be unpacked ({first_line(error):.100}). Copy it again, or unpack it first."
            ) from None


def ending_inside(name: str) -> str:
    """Returns a file's ending, or that of the file inside if it is compressed."""
    return PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", name)).suffix


def temporary_file(ending: str, cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(TemporaryDirectory(prefix="whyword-")), f"input{ending}")


def _only_table(archive: ZipFile) -> tuple[ZipInfo, list[str]]:
    files = [member for member in archive.infolist() if not _HIDDEN_OR_FOLDER.search(member.filename)]
    if len(files) == 1:
        return files[0], []
    tables = [member for member in files if _is_table(PurePosixPath(member.filename.lower()))]
    if len(tables) == 1:
        return tables[0], [f"Of the archive's {len(files):,} files, only {tables[0].filename!r} was read."]
    names = listed(f"{member.filename!r:.80}" for member in tables or files) or "it is empty"
    raise InputError(
        f"The archive holds {'several tables' if tables else 'no table'} ({names}). "
        "Unpack it, and give one table or a folder of text files."
    )


def _is_table(path: PurePosixPath) -> bool:
    return bool(by_ending(path.suffix)) and path.stem not in ("readme", "license", "licence")


def _copy(stream: IO[bytes] | BufferedIOBase, packed_size: Callable[[], int], copy: Path) -> Path:
    """Checks the size after each piece, so that a file that is too large is never unpacked whole."""
    with stream, copy.open("wb", buffering=0) as out:
        while piece := stream.read(1 << 16):
            _check_size(out.tell() + len(piece), packed_size())
            with reporting_os_errors("write", copy, _ROOM):
                while piece:  # a disk that is nearly full takes only a part
                    piece = piece[out.write(piece) :]
    return copy


def _check_size(size: int, packed_size: int) -> None:
    limit = min(max(UNPACKED_BYTES_AT_ANY_RATIO, MAX_PACKING_RATIO * packed_size), MAX_UNPACKED_BYTES)
    if size > limit:
        raise InputError(f"The file unpacks to over {limit:,} bytes. If you trust it, unpack it first.")
