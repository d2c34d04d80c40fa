"""Turns a file's bytes into text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import chardet

from whyword.data.tables.limits import MAX_LINE_CHARACTERS
from whyword.errors import InputError, first_line, naming_in_errors

_UNICODE = "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8"
_LONG_ASCII_RUN = re.compile(rb"[\x01-\x7f]{61,}")
_ISO_2022 = b"\x1b$"  # switches from ASCII to Japanese or Korean, in 7 bits
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_REMEDY = "Save it as UTF-8, or name its encoding with --encoding."


class InputFile:
    """A file to read. Its encoding is detected, unless given, and checked when its text is first needed."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self._given = path, encoding
        self.notes: list[str] = []
        with path.open("rb") as file:
            self.first_bytes = file.read(512)

    @cached_property
    def encoding(self) -> str:
        encoding = self._declared() or detect_encoding([self.path])
        _check_is_text(self.path, encoding)
        self.notes += [] if self._given else legacy_notes(encoding)
        return encoding

    def _declared(self) -> str | None:
        """Returns the encoding that a byte order mark or --encoding states. The two must agree."""
        given = None if self._given is None else codec_name(self._given)
        marked = next((name for name in _UNICODE if self.first_bytes.startswith("\ufeff".encode(name))), None)
        if marked and given and not marked.startswith(given):
            raise InputError(f"The file's byte order mark says {marked}, not {given}. Leave out --encoding.")
        if given == "utf-16" and not marked:
            return "utf-16-be" if detect_encoding([self.path]) == "utf-16-be" else "utf-16-le"
        return marked or given

    def lines(self) -> Iterator[str]:
        """Yields each line with its ending, and without the byte order marks that joined files contain."""
        with self.path.open(encoding=self.encoding, newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"Line {number} has over {MAX_LINE_CHARACTERS:,} characters. Put each row on a line."
                    )
                yield line.lstrip("\ufeff")

    def read(self, characters: int = -1) -> str:
        with self.path.open(encoding=self.encoding, newline="") as file:
            return file.read(characters).lstrip("\ufeff")


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Puts the file's name in front of an InputError, and turns an OSError into such an error."""
    try:
        with naming_in_errors(name):
            yield
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or name} does not exist. Check the path.") from None
    except OSError as error:
        cause = error.strerror or first_line(error)
        raise InputError(f"{error.filename or name} cannot be read ({cause}). Check the file.") from None


def detect_encoding(paths: Iterable[Path]) -> str:
    """Returns the encoding that the files share. Binary or damaged files get UTF-8, which then fails."""
    sample = _sample(paths)
    found = chardet.detect(sample, compat_names=False, prefer_superset=True)["encoding"] or "utf-8"
    return found if found.startswith("utf") or not _is_partly_utf8(sample) else "utf-8"


def _is_partly_utf8(sample: bytes) -> bool:
    """Legacy bytes seldom form valid UTF-8, so a file in which many do is damaged, and must be refused."""
    runs = re.findall(rb"[\x80-\xff]+", sample)
    return sum("\ufffd" not in run.decode(errors="replace") for run in runs) > len(runs) / 21


def legacy_notes(encoding: str) -> list[str]:
    """Returns the note that names a detected encoding, or no note for Unicode."""
    name = encoding.replace("cp125", "Windows-125")
    note = f"Text that is not UTF-8 was read as {name}. If that is wrong, pass --encoding."
    return [] if encoding.startswith("utf") else [note]


def codec_name(given: str) -> str:
    """Returns Python's own name for the value of --encoding."""
    try:
        "a".encode(given)
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown encoding {given!r}. Give --encoding a name such as utf-8, utf-16 or cp1250."
        ) from None
    return codecs.lookup(given).name.removesuffix("-sig")


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 16) + file.readline(1 << 16), b"")


def _sample(paths: Iterable[Path]) -> bytes:
    """Returns the files' first bytes without long runs of ASCII, since chardet examines only a prefix."""
    sample = bytearray()
    for chunk in (chunk for path in paths for chunk in _chunks(path)):
        if chunk.isascii() and _ISO_2022 in chunk:
            sample += chunk[max(0, chunk.index(_ISO_2022) - 30) :]
        elif not chunk.isascii() or 0 in chunk:
            # An even number of bytes is cut, which keeps UTF-16 aligned.
            sample += _LONG_ASCII_RUN.sub(lambda run: run[0][:30] + run[0][-30 - len(run[0]) % 2 :], chunk)
        if len(sample) > chardet.DEFAULT_MAX_BYTES:
            break
    return bytes(sample)


def _check_is_text(path: Path, encoding: str) -> None:
    """Raises an InputError unless the whole file decodes to text."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for text in map(decoder.decode, _chunks(path)):
            line += text.partition("\0")[0].count("\n")
            if "\0" in text:
                raise InputError(f"Line {line} holds a NUL character, as a binary file does. {_REMEDY}")
            if len(_CONTROL.findall(text)) > 2 + len(text) / 20:
                raise InputError(f"The file holds binary data, not text. {_REMEDY}")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise InputError(
            f"Line {line} is not valid {encoding}: the file is binary, damaged or in another encoding. "
            + _REMEDY
        ) from None
