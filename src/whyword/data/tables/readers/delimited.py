"""Reads CSV and TSV files with Python's csv module.

The header and the prose decide the delimiter. Dialect sniffers take the commas of prose for delimiters.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Literal

from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MAX_LINE_CHARACTERS
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.readers.header import Line, grid_source, known_header, looks_delimited, sample_of
from whyword.data.tables.rows import SAMPLE_ROWS, Source
from whyword.errors import InputError

ONE_COLUMN = "\uffff"  # no text holds this character, so as a delimiter it leaves each line whole
_DELIMITERS = ("\t", ",", ";", "|")
_BY_NAME = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_PADDED = "Spaces after a delimiter were not read as part of a cell."
_UNQUOTED = "The quotes in this tab-separated file do not enclose cells, so they were kept as text."
_QUOTE_REMEDY = 'Put the whole cell in quotes, and write each quote inside it as "".'


def read(file: InputFile, layout: Layout, *, tabs: bool = False) -> Source:
    delimiter = _given(layout) or delimiter_by_header(file, layout) or _delimiter_by_rows(file, tabs)
    padded = delimiter != "\t" and _is_padded(_sample(file, delimiter), layout)
    unquoted = delimiter == "\t" and _quotes_are_text(file)
    trusted = delimiter != "\t" and layout.delimiter is not None
    lines = partial(_lines, file, delimiter, unquoted=unquoted, padded=padded, trusted=trusted)
    return grid_source(lines, layout, [_PADDED] * padded + [_UNQUOTED] * unquoted, delimited=True)


def delimiter_by_header(file: InputFile, layout: Layout) -> str | None:
    """Returns the delimiter of a `sep=` line, or else the one that gives the most known column names."""
    if declared := _declared(file):
        return declared
    ranks = {}
    for delimiter in (*_DELIMITERS, ONE_COLUMN):
        sample = _sample(file, delimiter)
        if header := known_header(sample, layout):
            known_names, index = header
            width, below = len(sample[index].cells), sample[index + 1 :]
            if delimiter == ONE_COLUMN:
                ranks[delimiter] = known_names, False, -index, 0
            elif width > 1 and (known_names > 1 or not index or looks_delimited(below)):
                ranks[delimiter] = known_names, True, -index, sum(len(row.cells) == width for row in below)
    return max(ranks, key=ranks.__getitem__, default=None)


def could_be_table(file: InputFile) -> bool:
    return any(looks_delimited(_sample(file, delimiter)) for delimiter in _DELIMITERS)


def _delimiter_by_rows(file: InputFile, tabs: bool) -> str:
    """Returns the delimiter that splits most rows, and prefers one that gives all rows the same width."""
    samples = {delimiter: _sample(file, delimiter) for delimiter in (("\t",) if tabs else _DELIMITERS)}
    widths = {d: {len(line.cells) for line in sample} for d, sample in samples.items()}
    even = [d for d in samples if len(widths[d]) == 1 and widths[d] != {1}]
    fitting = [d for d, sample in samples.items() if looks_delimited(sample) or (d == "\t" and d in even)]
    fitting = [d for d in fitting if d in even] or fitting
    if len(fitting) == 1 or "\t" in fitting:
        return fitting[0]
    if fitting or even:
        raise InputError(
            f"It is unclear whether {' or '.join(map(repr, fitting or even))} separates columns. "
            "Pass --delimiter, or --input-format txt if each line is one text."
        )
    return ONE_COLUMN


def _given(layout: Layout) -> str | None:
    if layout.delimiter is None:
        return None
    delimiter = _BY_NAME.get(layout.delimiter.lower(), layout.delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise InputError(f"{delimiter!r} cannot separate columns. Give --delimiter one character, or tab.")
    return delimiter


def _declared(file: InputFile) -> str | None:
    match = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', next(file.lines(), ""), re.IGNORECASE)
    return match[1] if match else None


def _sample(file: InputFile, delimiter: str) -> list[Line]:
    """Returns the first rows under a candidate delimiter, up to the first quoting error."""
    lines: list[Line] = []
    with suppress(InputError):
        lines.extend(islice((line for line in _lines(file, delimiter) if line.filled), SAMPLE_ROWS))
    return lines


def _is_padded(sample: Sequence[Line], layout: Layout) -> bool:
    """Tells whether one space follows each delimiter in the header or, without a header, in every row."""
    header = known_header(sample, layout)
    cells = [cell for line in ([sample[header[1]]] if header else sample) for cell in line.cells[1:] if cell]
    return bool(cells) and all(re.fullmatch(r" \S(.*\S)?", cell, re.DOTALL) for cell in cells)


def _quotes_are_text(file: InputFile) -> bool:
    """Tells whether a TSV has no quoting: it fails to parse with it, and has even rows without it."""
    with suppress(InputError):
        if not any(line.error for line in _lines(file, "\t")):
            return False
    unquoted = partial(_lines, file, "\t", unquoted=True)
    width = max((len(line.cells) for line in sample_of(unquoted())), default=0)
    return all(len(line.cells) == width for line in unquoted() if line.filled)


def _lines(
    file: InputFile, delimiter: str, *, unquoted: bool = False, padded: bool = False, trusted: bool = False
) -> Iterator[Line]:
    """Yields each row's cells. Raises where a stray quote would merge several rows into one cell.

    If the delimiter is `trusted`, a cell may hold lines that look like rows. If `padded`, a space follows it.
    """
    # The limit applies to the whole process, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    skipped = int(_declared(file) is not None)
    raw: list[str] = []  # the file's lines that make up the current row

    def recorded() -> Iterator[str]:
        for line in islice(file.lines(), skipped, None):
            raw.append(line)
            yield line

    quoting: Literal[0, 3] = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(
        recorded(), delimiter=delimiter, quoting=quoting, skipinitialspace=padded, strict=True
    )
    while True:
        number = skipped + reader.line_num + 1
        raw.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(raw) > 1:
                raise _open_quote_error(number) from None
            if delimiter == ONE_COLUMN:
                yield Line(number, [raw[0].rstrip("\r\n")])
            else:
                yield Line(number, (), f"A quote is out of place. {_QUOTE_REMEDY}")
            continue
        if len(raw) > 1 and not trusted and _are_whole_rows(raw, delimiter, len(cells)):
            raise _open_quote_error(number, " If those lines are one text, confirm it with --delimiter.")
        yield Line(number, cells)


def _are_whole_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    pattern = re.escape(delimiter) + ("" if delimiter == "\t" else "(?! )")
    return width > 1 and all(len(re.findall(pattern, line)) == width - 1 for line in lines)


def _open_quote_error(number: int, hint: str = "") -> InputError:
    return InputError(f"A quote opened in line {number} would swallow the rows below. {_QUOTE_REMEDY}{hint}")
