"""Lists the file formats, and chooses one by --input-format, or else by first bytes, ending and content."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers import arrow, delimited, jsonfiles, plain, workbook
from whyword.data.tables.readers.decoding import InputFile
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
    "parquet": Format(arrow.read_parquet, ("pq",), (b"PAR1\x15",)),
    "arrow": Format(arrow.read_arrow, ("feather", "arrows"), (b"ARROW1\0", b"\xff\xff\xff\xff")),
    "xlsx": Format(workbook.read, ("xlsm",), (b"PK\x03\x04",)),
    "xlsb": Format(workbook.read),
    "xls": Format(workbook.read, (), (b"\xd0\xcf\x11\xe0",)),
    "ods": Format(workbook.read),
    "txt": Format(plain.read_lines, ("text",)),
    "fasttext": Format(plain.read_fasttext),
}
_REFUSED = {
    (b"\x1f\x8b", b"\xfd7zXZ", b"BZh91AY"): "is compressed twice. Unpack it first",
    (
        b"\x28\xb5\x2f\xfd",
        b"7z\xbc\xaf",
        b"Rar!\x1a",
    ): "is compressed with zstd, 7-Zip or RAR. Unpack it first",
    (b"%PDF-", b"{\\rtf"): "is a formatted document. Save it as plain text",
}


def read_source(path: Path, layout: Layout) -> Source:
    """Returns the columns and rows of a file in any format."""
    file = InputFile(path, layout.encoding)
    if not file.first_bytes:
        raise InputError("The file is empty. Give a file with at least one text.")
    for signatures, reason in _REFUSED.items():
        if file.first_bytes.startswith(signatures):
            raise InputError(f"The file {reason}.")
    if file.first_bytes[257:263] in (b"ustar\0", b"ustar "):
        raise InputError(
            "The file is a tar archive. Unpack it, and give one table or a folder of text files."
        )
    name = _guess_format(file, layout) if layout.input_format is None else by_ending(layout.input_format)
    if name is None:
        raise unknown("--input-format", layout.input_format, FORMATS)
    if layout.sheet is not None and FORMATS[name].read is not workbook.read:
        raise InputError("The file is no workbook, so it has no sheets. Leave out --sheet.")
    source = FORMATS[name].read(file, layout)
    return replace(source, notes=[*file.notes, *source.notes])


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
    if names.given(layout) or (delimiter and names.key(start.splitlines()[0]) in names.TEXT_KEYS):
        return "csv"
    if delimited.could_be_table(file):
        raise InputError("The lines could be texts or a table's rows. Pass --input-format txt or csv.")
    return "txt"
