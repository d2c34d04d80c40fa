"""Finds a text file's encoding, and reads its lines."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from whyword.data.tables.codepages import legacy_encoding
from whyword.data.tables.limits import MOST_LINE_CHARACTERS
from whyword.errors import InputError

_CHUNK = 1 << 16
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_UNDECODED = re.compile(r"[\udc80-\udcff]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    notes: tuple[str, ...] = ()

    def lines(self) -> Iterator[str]:
        """Each line with its ending. Files that were joined have byte order marks past the first line too."""
        with self.path.open(encoding=self.encoding, newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(MOST_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MOST_LINE_CHARACTERS:
                    raise InputError(
                        f"Line {number} has over {MOST_LINE_CHARACTERS:,} characters. Put each row on a line."
                    )
                yield line.lstrip("\ufeff")

    def read(self, most: int = -1) -> str:
        with self.path.open(encoding=self.encoding, newline="") as file:
            return file.read(most).lstrip("\ufeff")


def text_file(path: Path, given: str | None) -> TextFile:
    """The file with an encoding that is checked to read all of it."""
    encoding = stated_encoding(path, given)
    notes: tuple[str, ...] = ()
    if encoding is None:
        encoding = legacy_encoding(chunks(path))
        notes = (legacy_note(encoding),)
    check(path, encoding)
    return TextFile(path, encoding, notes)


def legacy_note(encoding: str) -> str:
    return f"Text that is not UTF-8 was read as Windows-{encoding[2:]}. If that is wrong, pass --encoding."


def chunks(path: Path) -> Iterator[bytes]:
    """The file's bytes, in pieces that seldom end inside a line."""
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_CHUNK) + file.readline(_CHUNK), b"")


def stated_encoding(path: Path, given: str | None) -> str | None:
    """The encoding that the user or the bytes themselves state; None for a legacy code page."""
    head = next(chunks(path), b"")
    marked = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    if given is not None:
        name = codec_name(given)
        if marked and not marked.startswith(name):
            raise InputError(f"The file's byte order mark says {marked}, not {given}. Leave out --encoding.")
        return marked or (_unmarked_utf16(head) or "utf-16-le" if name == "utf-16" else name)
    if found := marked or _unmarked_utf16(head):
        return found
    _check_not_binary(head.decode("latin-1"))
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    valid = invalid = 0
    for chunk in chunks(path):
        text = decoder.decode(chunk)
        if not text.isascii():
            runs = re.findall(r"[^\x00-\x7f]+", text)
            broken = sum(bool(_UNDECODED.search(run)) for run in runs)
            valid, invalid = valid + len(runs) - broken, invalid + broken
    invalid += len(decoder.decode(b"", final=True))
    # Legacy bytes seldom form UTF-8 by chance. A file with much of both is damaged: `check` says where.
    return "utf-8" if not invalid or valid > invalid / 20 else None


def codec_name(given: str) -> str:
    try:
        "a".encode(given)
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown encoding {given!r}. Give --encoding a name such as utf-8, utf-16 or cp1250."
        ) from None
    return codecs.lookup(given).name.removesuffix("-sig")


def check(path: Path, encoding: str) -> None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for chunk in chunks(path):
            text = decoder.decode(chunk)
            if "\0" in text:
                line += text.partition("\0")[0].count("\n")
                raise InputError(
                    f"Line {line} holds a NUL character, as binary data does. "
                    "Remove it, or name the encoding with --encoding."
                )
            _check_not_binary(text)
            line += text.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise InputError(
            f"Line {line} is not valid {encoding}: the file is damaged, or in another encoding or several. "
            "Save it as UTF-8, or name its encoding with --encoding."
        ) from None


def _check_not_binary(text: str) -> None:
    if len(_CONTROL.findall(text)) > 2 + len(text) / 20:
        raise InputError(
            "The file holds binary data, not text. Save it as UTF-8, or name its encoding with --encoding."
        )


def _unmarked_utf16(head: bytes) -> str | None:
    """In UTF-16 every ASCII character has a zero byte, always on the same side."""
    zeros = {"utf-16-le": head[1::2].count(0), "utf-16-be": head[::2].count(0)}
    encoding = max(zeros, key=zeros.__getitem__)
    text = head.decode(encoding, "replace")
    if not zeros[encoding] or "\0" in text or text.count("\ufffd") > 1:
        return None
    return encoding if zeros[encoding] > len(text) / 2 or (zeros[encoding] > 1 and "\n" in text) else None
