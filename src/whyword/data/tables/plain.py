"""Texts without columns: one on each line, or one in each file of a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from whyword.data.tables import decoding, names
from whyword.data.tables.codepages import legacy_encoding
from whyword.data.tables.decoding import TextFile
from whyword.data.tables.layout import Layout
from whyword.data.tables.rows import CRLF, EMPTY, Row, Source
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError

_ENDINGS = (".txt", ".text", ".md", "")


def read_lines(file: TextFile) -> Source:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(file.lines(), 1):
            place = f"Line {number}"
            yield Row(place, {"text": line.rstrip("\r\n")}) if line.strip() else Row(place, remark=EMPTY)

    notes = list(file.notes)
    if names.key(first := next(file.lines(), "").strip()) in names.TEXT_KEYS:
        notes.append(f"Line 1 ({first!r}) was read as a text. If it is a header, pass --input-format csv.")
    return Source(["text"], rows, {"format": "txt", "encoding": file.encoding}, notes)


def text_files(folder: Path) -> tuple[list[str], list[str]]:
    """The relative names of the text files, 2 before 10, and of all else that is not hidden."""

    def fail(error: OSError) -> None:
        raise error

    texts: list[str] = []
    others: list[str] = []
    for parent, folders, files in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in files + links if not name.startswith(".")):
            kept = texts if path.suffix.lower() in _ENDINGS and path.is_file() else others
            kept.append(path.relative_to(folder).as_posix())
    texts.sort(key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))
    return texts, sorted(others)


def read_folder(folder: Path, layout: Layout) -> Source:
    files, others = text_files(folder)
    if not files:
        raise InputError("The folder holds no .txt files. To read a table, give the path of its file.")
    if layout.encoding is not None:
        decoding.codec_name(layout.encoding)
    notes = [f"Entries skipped as no text files: {len(others):,}, such as {others[0]!r}."] if others else []
    # One short file seldom shows its code page, so those that are not Unicode are judged together.
    legacy = [name for name in files if _is_legacy(folder / name, layout)]
    code_page = "utf-8"
    if legacy:
        code_page = legacy_encoding(chunk for name in legacy for chunk in decoding.chunks(folder / name))
        notes.append(decoding.legacy_note(code_page))

    def rows() -> Iterator[Row]:
        return (_row(folder, name, layout, code_page) for name in files)

    return Source(["id", "text"], rows, {"format": "folder", "encoding": layout.encoding or code_page}, notes)


def _is_legacy(path: Path, layout: Layout) -> bool:
    try:
        return decoding.stated_encoding(path, layout.encoding) is None
    except InputError:  # it becomes this file's bad row
        return False


def _row(folder: Path, name: str, layout: Layout, code_page: str) -> Row:
    path = folder / name
    name = os.fsencode(name).decode(errors="backslashreplace")
    try:
        encoding = decoding.stated_encoding(path, layout.encoding) or code_page
        decoding.check(path, encoding)
    except InputError as error:
        return Row(f"File {name}", {"id": name}, str(error))
    most = 4 * MOST_CHARACTERS
    text = TextFile(path, encoding).read(most)
    if len(text) < most - 1:  # a text that was cut must stay over the limit
        text = text.rstrip("\r\n")
    cells = {"id": name, "text": text.replace("\r\n", "\n")}
    return Row(f"File {name}", cells, remark=CRLF if "\r\n" in text else None)
