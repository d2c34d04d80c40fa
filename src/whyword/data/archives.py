"""The files of a data set: a folder, an archive or one file. Archives are read in place."""

import codecs
import json
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from whyword.errors import InputError, first_line

_TAR_ENDINGS = ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"
_DEEPEST = 3  # enough for every set, and keeps a mistyped path from walking a whole disk
_DAMAGE = EOFError, RuntimeError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", *_TAR_ENDINGS)) and not path.is_dir()


class Files:
    """The wanted files at `path`, by their names inside it, shallowest first."""

    def __init__(self, path: Path, wanted: Callable[[str], bool], encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding
        with _reading(path):
            if not path.exists():
                raise InputError(f"{str(path)!r} does not exist. Check the path.")
            self.single = not path.is_dir() and not is_archive(path)
            self._members = dict([(path.name, path)] if self.single else _members(path, wanted))
        self.names = sorted(self._members, key=lambda name: (name.count("/"), name))

    def find(self, ending: str) -> str | None:
        """The one file whose name ends in these whole path components."""
        found = [name for name in self.names if f"/{name}".endswith(f"/{ending}")]
        if len(found) > 1 and found[0].count("/") == found[1].count("/"):
            raise InputError(
                f"{str(self.path)!r} holds both {found[0]} and {found[1]}. Name the folder of one of them."
            )
        return found[0] if found else None

    def require(self, ending: str, remedy: str) -> str:
        name = self.find(ending)
        if name is None:
            raise InputError(f"{str(self.path)!r} has no {ending}. {remedy}")
        return name

    def text(self, name: str) -> str:
        """The file's text, with every line ending as a line feed."""
        member = self._members[name]
        with _reading(self.path):
            content = member.read_bytes() if isinstance(member, Path) else member
        marked = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
        # Unicode comes first, because a set's other files stay as they were when one is saved again.
        for encoding in marked, self.encoding or marked:
            try:
                text = content.decode(encoding)
            except LookupError:
                raise InputError(f"Unknown encoding {encoding!r}. Give one such as cp1250.") from None
            except UnicodeError:
                continue
            if "\0" not in text:
                return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        raise InputError(
            f"{name!r} is not {encoding} text. Name its encoding with --encoding, such as cp1250."
        )

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        """A path to the file. An archive's member is copied, under a name that the archive cannot choose."""
        member = self._members[name]
        with _reading(self.path):
            if isinstance(member, Path):
                yield member
                return
            with TemporaryDirectory(prefix="whyword-") as folder:
                copy = Path(folder, "member.csv")
                copy.write_bytes(member)
                yield copy

    def lines(self, name: str) -> list[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        return [(number, line) for number, line in enumerate(self.text(name).split("\n"), 1) if line.strip()]

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.text(name))
        except json.JSONDecodeError as error:
            raise InputError(f"{name!r} is not JSON: {first_line(error)}. Check the file.") from None


def one_file(path: Path, encoding: str | None = None) -> tuple[Files, str]:
    """A plain file, and its name for `Files`' methods."""
    files = Files(path, lambda name: False, encoding)
    if not files.single:
        raise InputError(f"{str(path)!r} is a folder or an archive. Name one file.")
    return files, path.name


@contextmanager
def expecting(what: str, where: object) -> Iterator[None]:
    """Turns the failures of parsing a fixed format into one line."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"{str(where)!r} is not {what}: {cause:.120}. Use an unchanged copy.") from error


def _members(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Path | bytes]]:
    def keeps(name: str) -> bool:
        # macOS adds a hidden twin of each file to the archives it makes.
        return wanted(name) and not PurePosixPath(name).name.startswith(".")

    if path.is_dir():
        os.listdir(path)  # noqa: PTH208 (os.walk would hide that the folder cannot be read)
        for folder, subfolders, names in os.walk(path):
            inside = Path(folder).relative_to(path)
            subfolders[:] = [s for s in subfolders if len(inside.parts) < _DEEPEST and not s.startswith(".")]
            for file in (inside / name for name in names):
                if keeps(file.as_posix()):
                    yield file.as_posix(), path / file
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir() and keeps(entry.filename):
                    yield entry.filename, zipped.read(entry)
    else:
        with tarfile.open(path) as tarred:
            for member in tarred:  # in stored order, because going back means decompressing again
                name = member.name.removeprefix("./")
                if member.isfile() and keeps(name) and (content := tarred.extractfile(member)):
                    yield name, content.read()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from error
        cause = first_line(error).rstrip(":")
        raise InputError(f"{str(path)!r} is a damaged archive: {cause}. Download it again.") from error
