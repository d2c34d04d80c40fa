"""Finds and reads the files of a data set, which is given as a folder, an archive or one file."""

import shutil
import tarfile
import tempfile
import weakref
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MAX_UNPACKED_BYTES
from whyword.data.tables.names import key, matching
from whyword.data.tables.readers.decoding import InputFile, naming_file
from whyword.data.tables.readers.folders import list_files
from whyword.data.tables.readers.formats import read_source
from whyword.data.tables.readers.jsonfiles import parse
from whyword.data.tables.readers.unpacking import DAMAGE, unpacked
from whyword.data.tables.rows import Row, counted
from whyword.errors import InputError, first_line

_ARCHIVE_ENDINGS = ".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"
_START_CHARACTERS = 100_000
_MAX_DEPTH = 3  # enough for every set, and it keeps a mistyped path from walking a whole disk


class Files:
    """The files at `path` whose relative names pass `wanted`. An archive is unpacked to a temporary folder.

    `paths` has each file's path by its name, shallowest first. `notes` says how the files were read.
    """

    def __init__(self, path: Path, wanted: Callable[[str], bool], encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding
        self.notes: list[str] = []
        try:
            if not path.exists():
                raise InputError(f"{str(path)!r} does not exist. Check the path.")
            self.is_one_file = not path.is_dir() and not path.name.lower().endswith(_ARCHIVE_ENDINGS)
            if self.is_one_file:
                root, names = path.parent, [path.name]
            else:
                root, depth = (path, _MAX_DEPTH) if path.is_dir() else (self._unpack(wanted), None)
                names = list(filter(wanted, list_files(root, depth)))
        except (OSError, tarfile.TarError, *DAMAGE) as error:
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from error
            cause = first_line(error).rstrip(":")
            raise InputError(f"{str(path)!r} is a damaged archive: {cause}. Download it again.") from error
        self.paths = {name: root / name for name in sorted(names, key=lambda name: (name.count("/"), name))}

    def _unpack(self, wanted: Callable[[str], bool]) -> Path:
        folder = tempfile.mkdtemp(prefix="whyword-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        if self.path.suffix.lower() == ".zip":
            with zipfile.ZipFile(self.path) as zipped:
                entries = [entry for entry in zipped.infolist() if wanted(entry.filename)]
                self._check_size(sum(entry.file_size for entry in entries))
                zipped.extractall(folder, entries)
        else:
            with tarfile.open(self.path) as tarred:
                members = [member for member in tarred if member.isfile() and wanted(member.name)]
                self._check_size(sum(member.size for member in members))
                tarred.extractall(folder, members, filter="data")
        return Path(folder)

    def _check_size(self, size: int) -> None:
        if size > MAX_UNPACKED_BYTES:
            raise InputError(f"{str(self.path)!r} unpacks to {size:,} bytes. Unpack it, and give the folder.")

    def find(self, ending: str) -> str | None:
        """Returns the name of the shallowest file whose last path components are `ending`."""
        found = [name for name in self.paths if f"/{name}".endswith(f"/{ending}")]
        if len(found) > 1 and found[0].count("/") == found[1].count("/"):
            raise InputError(
                f"{str(self.path)!r} holds both {found[0]} and {found[1]}. Name the folder of one of them."
            )
        return found[0] if found else None

    def require(self, ending: str, remedy: str) -> str:
        if name := self.find(ending):
            return name
        raise InputError(f"{str(self.path)!r} has no {ending}. {remedy}")

    def text(self, name: str) -> str:
        """Returns a file's text, with a line feed for every line ending."""
        with naming_file(name):
            # --encoding skips Unicode files, since people save one file of a set again and leave the others.
            path = self.paths[name]
            file = InputFile(path, None if not self.encoding or _is_unicode(path) else self.encoding)
            text = file.read()
        self.notes += [note for note in file.notes if note not in self.notes]
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def lines(self, name: str) -> list[tuple[int, str]]:
        """Returns the lines that are not blank, with their numbers."""
        return [(number, line) for number, line in enumerate(self.text(name).split("\n"), 1) if line.strip()]

    def json(self, name: str) -> Any:
        text = self.text(name)
        with naming_file(name):
            return parse(text)

    def rows(self, name: str, needed: Sequence[str], layout: Layout) -> Iterator[Row]:
        """Yields the rows of a table whose columns have fixed names.

        Each cell is a trimmed string under its column's key.
        """
        counts = Counter[str]()
        with naming_file(name), ExitStack() as cleanup:
            # Two names are enough to tell the header from a title above it.
            layout = replace(layout, text_column=needed[0], label_column=needed[1])
            source = read_source(unpacked(self.paths[name], cleanup)[0], layout)
            if missing := [column for column in needed if not matching(source.columns, [column])]:
                raise InputError(f"No column is named {missing[0]}. Give a table with {', '.join(needed)}.")
            for row in source.rows():
                counts.update([row.note] if row.note else [])
                if row.is_data:
                    found = ((column, (row.cells or {}).get(column)) for column in source.columns)
                    cells = {key(column): "" if cell is None else str(cell).strip() for column, cell in found}
                    yield Row(f"{row.place} of {name!r}", cells, row.error)
        self.notes += [f"{name}: {note}" for note in (*source.notes, *counted(counts))]


def one_file(path: Path, encoding: str | None = None) -> tuple[Files, str]:
    """Returns `Files` that hold one plain file, and that file's name."""
    files = Files(path, lambda name: False, encoding)
    if not files.is_one_file:
        raise InputError(f"{str(path)!r} is a folder or an archive. Name one file.")
    return files, path.name


def start_of(path: Path, encoding: str | None) -> str:
    """Returns the start of a file's text, or an empty string for anything but a readable text file."""
    with suppress(InputError, OSError), ExitStack() as cleanup:
        if path.is_file():
            return InputFile(unpacked(path, cleanup)[0], encoding).read(_START_CHARACTERS)
    return ""


@contextmanager
def parsing(what: str, path: Path) -> Iterator[None]:
    """Turns an error in parsing a public set into an InputError that says `path` is not `what`."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"{str(path)!r} is not {what}: {cause:.120}. Use an unchanged copy.") from error


def _is_unicode(path: Path) -> bool:
    with suppress(InputError):
        return InputFile(path).encoding.startswith("utf")
    return False
