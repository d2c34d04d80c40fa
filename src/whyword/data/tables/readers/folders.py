"""Reads a folder: a saved data set, the shards of one table, or a text in each file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from whyword.data.tables.formats import FORMATS, by_ending, read_source
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers import arrow, plain
from whyword.data.tables.readers.unpacking import unpacked
from whyword.data.tables.rows import Row, Source
from whyword.errors import InputError, listed, unknown

_DESCRIPTIONS = "dataset_info.json", "dataset_infos.json"
_SHARD_OF = re.compile(r"[0-9]+-of-([0-9]+)")  # as in test-00000-of-00002.parquet


def read_folder(folder: Path, layout: Layout, cleanup: ExitStack) -> Source:
    """With --input-format, only the files of that format are read."""
    if arrow.is_saved_dataset(folder):
        return arrow.read_saved_dataset(folder)
    wanted = layout.input_format and by_ending(layout.input_format)
    if layout.input_format and not wanted:
        raise unknown("--input-format", layout.input_format, FORMATS)
    texts, others = plain.list_folder(folder)
    formats = {name: own for name in others if (own := _table_format(folder / name))}
    tables = sorted((name for name, own in formats.items() if wanted in (None, own)), key=plain.natural_order)
    if not tables and wanted in (None, "txt"):
        return plain.read_text_files(folder, layout)
    if not tables:
        raise InputError(f"The folder holds no {wanted} file. Give a table's path.")
    if texts and not wanted:
        raise InputError(
            f"The folder holds both text files, such as {texts[0]!r}, and tables, such as {tables[0]!r}. "
            f"Pass --input-format txt for the former, or --input-format {formats[tables[0]]} for the latter."
        )
    _require_one_table(tables)
    return _joined(tables, [_shard(folder, name, layout, cleanup) for name in tables])


def _table_format(path: Path) -> str | None:
    """Returns a file's format by its ending, or None for a run's output, which is empty or has a journal."""
    name = by_ending(PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", path.name)).suffix)
    if name in (None, "txt") or path.name in _DESCRIPTIONS:
        return None
    return name if path.stat().st_size and not path.with_name(f".{path.name}.whyword").exists() else None


def _require_one_table(files: Sequence[str]) -> None:
    """Refuses files whose names differ in more than a shard's number and hash, and shards with a gap."""
    tables: dict[object, str] = {}
    for name in files:
        parent, _, own = name.rpartition("/")
        stem = _SHARD_OF.split(own)[0] if _SHARD_OF.search(own) else re.sub(r"[0-9]+", "", own)
        tables.setdefault((parent, stem, PurePosixPath(own).suffix), name)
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


def _shard(folder: Path, name: str, layout: Layout, cleanup: ExitStack) -> Source:
    try:
        return read_source(unpacked(folder / name, cleanup)[0], layout)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _joined(files: Sequence[str], shards: Sequence[Source]) -> Source:
    first = shards[0]
    index = next((shard.index for shard in shards if shard.index), None)
    for name, shard in zip(files, shards, strict=True):
        # JSON leaves out a key that has no value, and pandas an index that counts from 0.
        if {*shard.columns, index} != {*first.columns, index} and "json" not in str(first.settings["format"]):
            raise InputError(f"{name!r} has other columns than {files[0]!r}. Give one of the files.")

    def rows() -> Iterator[Row]:
        for name, shard in zip(files, shards, strict=True):
            yield from (replace(row, place=f"{row.place} of {name!r}") for row in shard.rows())

    columns = list(dict.fromkeys(column for shard in shards for column in shard.columns))
    notes = [f"The rows are those of {listed(map(repr, files), 3)}."]
    notes += dict.fromkeys(note for shard in shards for note in shard.notes)
    return Source(columns, rows, first.settings, notes, index, files=files)
