"""Lists the file formats, and chooses one by --input-format, or else by first bytes, ending and content."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers import arrow, delimited, jsonfiles, plain
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.readers.workbooks import sheets
from whyword.data.tables.rows import Source
from whyword.errors import InputError, unknown


class Format(NamedTuple):
    read: Callable[[InputFile, Layout], Source]
    other_endings: tuple[str, ...] = ()
    signatures: tuple[bytes, ...] = ()  # the first bytes of a binary format


# A format's name is its usual ending, and its value of --input-format.
FORMATS = {
    "csv": Format(delimited.read),
    "tsv": Format(partial(delimited.read, tabs=True), ("tab",)),
    "jsonl": Format(partial(jsonfiles.read, lines=True), ("ndjson",)),
    "json": Format(jsonfiles.read),
    "parquet": Format(partial(arrow.read, kind="Parquet"), ("pq",), (b"PAR1\x15",)),
    "arrow": Format(arrow.read, ("feather", "arrows"), (b"ARROW1\0", b"\xff\xff\xff\xff")),
    "xlsx": Format(sheets.read, ("xlsm",), (b"PK\x03\x04",)),
    "xlsb": Format(sheets.read),
    "xls": Format(sheets.read, (), (b"\xd0\xcf\x11\xe0",)),
    "ods": Format(sheets.read),
    "txt": Format(plain.read, ("text",)),
    "fasttext": Format(partial(plain.read, fasttext=True)),
}
# The first bytes of the files that cannot be read, and what to say about each.
_REFUSED = {
    rb"\x1f\x8b|\xfd7zXZ|BZh91AY": "is compressed twice. Unpack it first",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "is compressed with zstd, 7-Zip or RAR. Unpack it first",
    rb"%PDF-|\{\\rtf": "is a formatted document. Save it as plain text",
    rb"(?s).{257}ustar[\0 ]": "is a tar archive. Unpack it, and give one table or a folder of text files",
    rb"\Z": "is empty. Give a file with at least one text",
}


def read_source(path: Path, layout: Layout, notes: Sequence[str] = ()) -> Source:
    """Returns the columns and rows of a file in any format, with its notes after the given ones."""
    file = InputFile(path, layout.encoding)
    for signature, reason in _REFUSED.items():
        if re.match(signature, file.first_bytes):
            raise InputError(f"The file {reason}.")
    read = FORMATS[given_format(layout) or _guess_format(file, layout)].read
    if layout.sheet is not None and read is not sheets.read:
        raise InputError("The file is no workbook, so it has no sheets. Leave out --sheet.")
    source = read(file, layout)
    return replace(source, notes=[*notes, *file.notes, *source.notes])


def given_format(layout: Layout) -> str | None:
    if layout.input_format is not None and not by_ending(layout.input_format):
        raise unknown("--input-format", layout.input_format, FORMATS)
    return layout.input_format and by_ending(layout.input_format)


def by_ending(ending: str) -> str | None:
    ending = ending.lower().lstrip(".")
    return next((name for name, each in FORMATS.items() if ending in (name, *each.other_endings)), None)


def _guess_format(file: InputFile, layout: Layout) -> str:
    for name, each in FORMATS.items():
        if file.first_bytes.startswith(each.signatures):
            return name
    ending = by_ending(file.path.suffix)
    if ending not in (None, "csv", "tsv", "txt", "xls"):  # people give these endings to any text
        return ending
    name = _by_content(file, layout, ending)
    if ending not in (None, name) and name != "fasttext":
        note = f"The file was read as {name}, despite its ending. If that is wrong, pass --input-format."
        file.notes.append(note)
    return name


def _by_content(file: InputFile, layout: Layout, ending: str | None) -> str:
    start = file.read(4096).lstrip()
    if re.match(r'\{\s*"[^"\n]*"\s*:.*\}[ \t]*(\r|\n|$)|\{"', start):
        return "jsonl" if re.search(r"\}\s*\n\{", start) else "json"
    if re.match(r'\[\s*(\{\s*"|"|\]\s*$)|\{\s*"', start):
        return "json"
    if re.match(r"__label__[^\s,;|]+ ", start) and layout.delimiter is None:
        return "fasttext"
    if ending in ("csv", "tsv"):
        return ending
    delimiter = delimited.delimiter_by_header(file, layout)
    # Spreadsheets save their "Unicode text" as tab-separated .txt.
    if layout.delimiter is not None or delimiter not in (None, delimited.ONE_COLUMN):
        return "csv"
    if re.search(r"(^|[\r\n])[ \t]*__label__[^\s,;|]+\s", start):
        return "fasttext"
    if ending == "xls" and start.startswith("<"):
        raise InputError("The file is HTML or XML, despite its ending. Open it, and save it as xlsx.")
    if ending == "txt":
        return ending
    if layout.named_columns() or (delimiter and names.key(start.splitlines()[0]) in names.TEXT_KEYS):
        return "csv"
    if delimited.could_be_table(file):
        raise InputError("The lines could be texts or a table's rows. Pass --input-format txt or csv.")
    return "txt"
