"""Reads a folder: a saved data set, the shards of one table, or a text in each file."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from whyword.data.tables.layout import Layout
from whyword.data.tables.readers import arrow
from whyword.data.tables.readers.decoding import (
    InputFile,
    codec_name,
    detect_encoding,
    legacy_notes,
    naming_file,
)
from whyword.data.tables.readers.formats import by_ending, given_format, read_source
from whyword.data.tables.readers.unpacking import ending_inside, unpacked
from whyword.data.tables.rows import CRLF, Row, Source
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError, listed

_TEXT_ENDINGS = ".txt", ".text", ".md", ""
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|citation|changelog)(\.\w+)?", re.IGNORECASE)
_DESCRIPTIONS = "dataset_info.json", "dataset_infos.json"
_SHARD_OF = re.compile(r"[0-9]+-of-([0-9]+)")  # as in test-00000-of-00002.parquet


def read_folder(folder: Path, layout: Layout, cleanup: ExitStack) -> Source:
    """With --input-format, only the files of that format are read."""
    if arrow.is_saved_dataset(folder):
        return arrow.read_saved_dataset(folder)
    wanted, files = given_format(layout), sorted(list_files(folder), key=_natural_order)
    texts = [name for name in files if _is_text_file(folder / name) and not _ABOUT_THE_DATA.fullmatch(name)]
    formats = {name: found for name in files if (found := _table_format(folder / name))}
    tables = [name for name in formats if wanted in (None, formats[name])]
    if not tables and wanted in (None, "txt"):
        return _text_files(folder, texts, sorted({*files} - {*texts}), layout)
    if not tables:
        raise InputError(f"The folder holds no {wanted} file. Give a table's path.")
    if texts and not wanted:
        raise InputError(
            f"The folder holds both text files, such as {texts[0]!r}, and tables, such as {tables[0]!r}. "
            f"Pass --input-format txt for the former, or --input-format {formats[tables[0]]} for the latter."
        )
    _require_one_table(tables)
    shards = {}
    for name in tables:
        with naming_file(name):
            shards[name] = read_source(unpacked(folder / name, cleanup)[0], layout)
    return _joined(shards)


def list_files(root: Path, depth: int | None = None) -> Iterator[str]:
    """Yields the relative names of a folder's files and links, except hidden ones, down to a depth."""
    for path in (path for path in root.iterdir() if not path.name.startswith(".")):
        if path.is_symlink() or not path.is_dir():
            yield path.name
        elif depth != 0:
            yield from (f"{path.name}/{name}" for name in list_files(path, depth and depth - 1))


def _natural_order(name: str) -> tuple[str, str]:
    """Sorts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() in _TEXT_ENDINGS and path.is_file()


def _table_format(path: Path) -> str | None:
    """Returns a file's format by its ending, or None for a run's output, which is empty or has a journal."""
    name = by_ending(ending_inside(path.name))
    if name in (None, "txt") or path.name in _DESCRIPTIONS:
        return None
    return name if path.stat().st_size and not path.with_name(f".{path.name}.whyword").exists() else None


def _require_one_table(files: Sequence[str]) -> None:
    """Refuses files whose names differ in more than a shard's number and hash, and shards with a gap."""
    tables: dict[object, str] = {}
    for path in map(PurePosixPath, files):
        stem = (
            _SHARD_OF.split(path.name)[0] if _SHARD_OF.search(path.name) else re.sub(r"[0-9]+", "", path.name)
        )
        tables.setdefault((path.parent, stem, path.suffix), str(path))
    if len(tables) > 1:
        raise InputError(
            f"The folder holds several splits or tables ({listed(map(repr, tables.values()))}). "
            "Give one file, or a folder with the shards of one split."
        )
    if (found := _SHARD_OF.search(PurePosixPath(files[0]).name)) and int(found[1]) != len(files):
        raise InputError(
            f"{files[0]!r} is one of {int(found[1]):,} shards, but the folder has {len(files):,}. "
            "Copy the whole split, or give one file."
        )


def _joined(shards: dict[str, Source]) -> Source:
    first_name, first = next(iter(shards.items()))
    index = next((shard.index for shard in shards.values() if shard.index), None)
    for name, shard in shards.items():
        # pandas leaves out an index that counts from 0.
        if {*shard.columns, index} != {*first.columns, index} and not first.is_sparse:
            raise InputError(f"{name!r} has other columns than {first_name!r}. Give one of the files.")

    def rows() -> Iterator[Row]:
        for name, shard in shards.items():
            yield from (replace(row, place=f"{row.place} of {name!r}") for row in shard.rows())

    columns = list(dict.fromkeys(column for shard in shards.values() for column in shard.columns))
    notes = dict.fromkeys(note for shard in shards.values() for note in shard.notes)
    heading = f"The rows are those of {listed(map(repr, shards), 3)}."
    return Source(columns, rows, [heading, *notes], index, pads_objects=first.pads_objects)


def _text_files(folder: Path, files: Sequence[str], others: Sequence[str], layout: Layout) -> Source:
    if not files:
        raise InputError("The folder holds no .txt files. To read a table, give the path of its file.")
    notes = [f"Files skipped as not text files: {len(others):,}, such as {others[0]!r}."] if others else []
    given = None if layout.encoding is None else codec_name(layout.encoding)
    # One short file seldom shows its encoding, so all files that are not Unicode are detected together.
    legacy = {name for name in files if not given and not detect_encoding([folder / name]).startswith("utf")}
    shared = detect_encoding(folder / name for name in files if name in legacy)

    def rows() -> Iterator[Row]:
        return (_file_row(folder, name, shared if name in legacy else given) for name in files)

    return Source(["id", "text"], rows, notes + legacy_notes(shared))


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
