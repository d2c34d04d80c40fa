"""Writes a table again in its own format, with some cells changed and some rows added."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from functools import partial

from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.readers.formats import FORMATS
from whyword.data.tables.rows import Source
from whyword.repair.writers.arrow import ArrowWriter
from whyword.repair.writers.base import Writer
from whyword.repair.writers.delimited import DelimitedWriter
from whyword.repair.writers.json_files import JsonLinesWriter, JsonWriter
from whyword.repair.writers.workbook import WorkbookWriter

# By the first bytes of the old file.
PACKERS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": partial(gzip.compress, mtime=0),
    b"BZh": bz2.compress,
    b"\xfd7zXZ": lzma.compress,
}


def writer_for(file: InputFile, source: Source, layout: Layout) -> Writer:
    """`source` is what the reader made of the file. Raises InputError if the format cannot be written."""

    def is_any(*formats: str) -> bool:
        return any(file.first_bytes.startswith(FORMATS[name].signatures) for name in formats)

    kind: type[Writer] = DelimitedWriter
    if is_any("parquet", "arrow"):
        kind = ArrowWriter
    elif is_any("xlsx", "xls"):
        kind = WorkbookWriter
    elif source.is_sparse:
        kind = JsonLinesWriter if next(source.data()).place.startswith("Line") else JsonWriter
    return kind(file, source, layout)
