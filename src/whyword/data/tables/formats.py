"""Chooses a file's reader: by the flag, else by its first bytes and its ending, else by its content."""

import re
from dataclasses import replace
from pathlib import Path

from whyword.data.tables import names
from whyword.data.tables.decoding import TextFile, chunks, text_file
from whyword.data.tables.delimited import ONE_COLUMN, named_delimiter, read_delimited, splits_rows
from whyword.data.tables.jsonfiles import read_json
from whyword.data.tables.layout import Layout
from whyword.data.tables.parquet import read_parquet
from whyword.data.tables.plain import read_folder, read_lines
from whyword.data.tables.rows import Source
from whyword.data.tables.workbook import read_workbook
from whyword.errors import InputError, unknown

_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "txt")
_ALIASES = {"ndjson": "jsonl", "tab": "tsv", "text": "txt", "pq": "parquet", "xlsm": "xlsx"}
_MAGIC = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx"}
_REFUSED = {
    (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh91AY"): "is compressed. Unpack it",
    (b"\xd0\xcf\x11\xe0",): "is an old or protected Office file. Save it as xlsx without a password",
    (b"%PDF-", b"{\\rtf"): "is a formatted document. Save it as plain text",
}


def read_source(path: Path, layout: Layout) -> Source:
    if path.is_dir():
        return read_folder(path, layout)
    head = next(chunks(path), b"")
    if not head:
        raise InputError("The file is empty. Give a file with at least one text.")
    for starts, reason in _REFUSED.items():
        if head.startswith(starts):
            raise InputError(f"The file {reason}.")
    if layout.input_format is None:
        kind = next((k for start, k in _MAGIC.items() if head.startswith(start)), _format(path.suffix))
    elif (kind := _format(layout.input_format)) is None:
        raise unknown("--input-format", layout.input_format, _FORMATS)
    if kind == "xlsx":
        return read_workbook(path, layout)
    if layout.sheet is not None:
        raise InputError("The file is no workbook, so it has no sheets. Leave out --sheet.")
    if kind == "parquet":
        return read_parquet(path)
    file = text_file(path, layout.encoding)
    if layout.input_format is None and kind not in ("json", "jsonl"):
        ending, kind = kind, _by_content(file, layout, kind)
        if ending not in (None, kind):
            note = f"The file was read as {kind}, despite its ending. If that is wrong, pass --input-format."
            file = replace(file, notes=(*file.notes, note))
    if kind in ("json", "jsonl"):
        return read_json(file, layout, lines=kind == "jsonl")
    return read_lines(file) if kind == "txt" else read_delimited(file, layout, tabs=kind == "tsv")


def _format(name: str) -> str | None:
    name = name.lower().lstrip(".")
    return name if name in _FORMATS else _ALIASES.get(name)


def _by_content(file: TextFile, layout: Layout, ending: str | None) -> str:
    head = file.read(4096).lstrip()
    if re.match(r'\{\s*"[^"\n]*"\s*:.*\}[ \t]*(\r|\n|$)|\{"', head):
        return "jsonl" if re.search(r"\}\s*\n\{", head) else "json"
    if re.match(r'\[\s*(\{\s*"|"|\]\s*$)|\{\s*"', head):
        return "json"
    if ending in ("csv", "tsv"):
        return ending
    named = named_delimiter(file, layout)
    # Spreadsheets save their "Unicode text" as tab-separated .txt.
    if layout.delimiter is not None or named not in (None, ONE_COLUMN):
        return "csv"
    if ending == "txt":
        return ending
    if names.given(layout) or (named and names.key(head.splitlines()[0]) in names.TEXT_KEYS):
        return "csv"
    if splits_rows(file):
        raise InputError("The lines could be texts or a table's rows. Pass --input-format txt or csv.")
    return "txt"
