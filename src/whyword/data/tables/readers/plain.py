"""Reads texts that have no columns: one on each line of a file, or one in each file of a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile, codec_name, detect_encoding, legacy_notes
from whyword.data.tables.rows import CRLF, EMPTY, Row, Source
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError

_ENDINGS = (".txt", ".text", ".md", "")
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|citation|changelog)(\.\w+)?", re.IGNORECASE)
_PREFIX = "__label__"
_LEADING_LABELS = re.compile(rf"\s*(?:{_PREFIX}\S+\s*)+")
_KEPT = f"Lines whose text keeps a {_PREFIX} word (only --input-format fasttext takes leading ones as labels)"


def read_lines(file: InputFile, _: Layout) -> Source:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(file.lines(), 1):
            place = f"Line {number}"
            cells, note = {"text": line.rstrip("\r\n")}, _KEPT if _PREFIX in line else None
            yield Row(place, cells, note=note) if line.strip() else Row(place, note=EMPTY)

    notes = []
    if names.key(first := next(file.lines(), "").strip()) in names.TEXT_KEYS:
        notes.append(f"Line 1 ({first!r}) was read as a text. If it is a header, pass --input-format csv.")
    return Source(["text"], rows, {"format": "txt", "encoding": file.encoding}, notes)


def read_fasttext(file: InputFile, _: Layout) -> Source:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(file.lines(), 1):
            place, end = f"Line {number}", found.end() if (found := _LEADING_LABELS.match(line)) else 0
            labels = [word.removeprefix(_PREFIX) for word in line[:end].split()]
            cells = {"text": line[end:].rstrip("\r\n"), "label": labels}
            note = _KEPT if _PREFIX in line[end:] else None
            yield Row(place, cells, note=note) if line.strip() else Row(place, note=EMPTY)

    notes = [f"The leading {_PREFIX} words are labels. To keep them in the texts, pass --input-format txt."]
    return Source(["text", "label"], rows, {"format": "fasttext", "encoding": file.encoding}, notes)


def list_files(root: Path, depth: int | None = None) -> Iterator[str]:
    """Yields the relative names of a folder's files and links, except hidden ones, down to a depth."""
    for path in (path for path in root.iterdir() if not path.name.startswith(".")):
        if path.is_symlink() or not path.is_dir():
            yield path.name
        elif depth != 0:
            yield from (f"{path.name}/{name}" for name in list_files(path, depth and depth - 1))


def list_folder(folder: Path) -> tuple[list[str], list[str]]:
    """Returns the relative names of the text files (2 before 10), and those of the other files."""
    files = set(list_files(folder))
    texts = [name for name in files if Path(name).suffix.lower() in _ENDINGS and (folder / name).is_file()]
    texts = sorted((name for name in texts if not _ABOUT_THE_DATA.fullmatch(name)), key=natural_order)
    return texts, sorted(files.difference(texts))


def natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def read_text_files(folder: Path, layout: Layout, legacy_encoding: str | None = None) -> Source:
    files, others = list_folder(folder)
    if not files:
        raise InputError("The folder holds no .txt files. To read a table, give the path of its file.")
    notes = [f"Files skipped as not text files: {len(others):,}, such as {others[0]!r}."] if others else []
    given = None if layout.encoding is None else codec_name(layout.encoding)
    # One short file seldom shows its encoding, so all files that are not Unicode are detected together.
    legacy = {name for name in files if not given and not detect_encoding([folder / name]).startswith("utf")}
    shared = legacy_encoding or detect_encoding(folder / name for name in files if name in legacy)

    def rows() -> Iterator[Row]:
        return (_file_row(folder, name, shared if name in legacy else given) for name in files)

    settings = {"format": "folder", "encoding": layout.encoding or shared}
    return Source(["id", "text"], rows, settings, notes + legacy_notes(shared), files=files)


def _file_row(folder: Path, name: str, encoding: str | None) -> Row:
    id_, limit = os.fsencode(name).decode(errors="backslashreplace"), 4 * MOST_CHARACTERS
    try:
        text = InputFile(folder / name, encoding).read(limit)
    except InputError as error:
        return Row(f"File {id_}", {"id": id_}, str(error))
    if len(text) < limit - 1:  # a text that was cut short must stay long enough to be refused
        text = text.rstrip("\r\n")
    cells = {"id": id_, "text": text.replace("\r\n", "\n")}
    return Row(f"File {id_}", cells, note=CRLF if "\r\n" in text else None)
