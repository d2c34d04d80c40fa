"""CSV and TSV: finds the delimiter, and refuses quoting that would swallow rows."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice

from whyword.data.tables.decoding import TextFile
from whyword.data.tables.header import Line, grid_source, named_header, sample_of, separates
from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MOST_LINE_CHARACTERS
from whyword.data.tables.rows import SAMPLE_ROWS, Source
from whyword.errors import InputError

ONE_COLUMN = "\uffff"  # a delimiter that no text holds
_USUAL = ("\t", ",", ";", "|")
_SPELLED = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_QUOTE_REMEDY = 'Put the whole cell in quotes, and write each quote inside it as "".'


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool = True
    padded: bool = False  # a space follows every delimiter
    trusted: bool = False  # a cell may hold lines that look like rows


def read_delimited(file: TextFile, layout: Layout, *, tabs: bool = False) -> Source:
    delimiter = _given(layout) or _declared(file) or find_delimiter(file, layout, tabs=tabs)
    dialect = Dialect(delimiter, trusted=layout.delimiter is not None and delimiter != "\t")
    notes = list(file.notes)
    if _is_padded(_sample(file, delimiter), layout) and delimiter != "\t":
        dialect = replace(dialect, padded=True)
        notes.append("Spaces after a delimiter were not read as part of a cell.")
    if delimiter == "\t" and _quotes_are_text(file, dialect):
        dialect = replace(dialect, quoted=False)
        notes.append("The quotes in this tab-separated file do not enclose cells, so they were kept as text.")
    settings = {"format": "csv", "encoding": file.encoding, **asdict(dialect)}
    return grid_source(lambda: _lines(file, dialect), layout, settings, notes, delimited=True)


def named_delimiter(file: TextFile, layout: Layout) -> str | None:
    """The delimiter that the file declares, or under which it has a header with known names."""
    if declared := _declared(file):
        return declared
    ranks = {}
    for delimiter in (*_USUAL, ONE_COLUMN):
        sample = _sample(file, delimiter)
        if header := named_header(sample, layout):
            hits, index = header
            line, below = sample[index], sample[index + 1 :]
            if delimiter == ONE_COLUMN:
                ranks[delimiter] = hits, False, -index, 0
            elif len(line.cells) > 1 and (hits > 1 or not index or separates(below)):
                even = sum(len(row.cells) == len(line.cells) for row in below)
                ranks[delimiter] = hits, True, -index, even
    return max(ranks, key=ranks.__getitem__, default=None)


def find_delimiter(file: TextFile, layout: Layout, *, tabs: bool = False) -> str:
    if named := named_delimiter(file, layout):
        return named
    samples = {delimiter: _sample(file, delimiter) for delimiter in (("\t",) if tabs else _USUAL)}
    even = [d for d, sample in samples.items() if _is_even(sample)]
    fitting = [d for d, sample in samples.items() if separates(sample) or (d == "\t" and d in even)]
    fitting = [d for d in fitting if d in even] or fitting
    if len(fitting) == 1 or "\t" in fitting:
        return fitting[0]
    if fitting or even:
        raise InputError(
            f"It is unclear whether {' or '.join(map(repr, fitting or even))} separates columns. "
            "Pass --delimiter, or --input-format txt if each line is one text."
        )
    return ONE_COLUMN


def splits_rows(file: TextFile) -> bool:
    """Whether the lines could be rows of several cells."""
    return any(separates(_sample(file, delimiter)) for delimiter in _USUAL)


def _is_padded(sample: Sequence[Line], layout: Layout) -> bool:
    """The header shows the file's style. Without one, every row must."""
    header = named_header(sample, layout)
    cells = [cell for line in ([sample[header[1]]] if header else sample) for cell in line.cells[1:] if cell]
    return bool(cells) and all(re.fullmatch(r" \S(.*\S)?", cell, re.DOTALL) for cell in cells)


def _is_even(sample: Sequence[Line]) -> bool:
    widths = {len(line.cells) for line in sample}
    return len(widths) == 1 and widths != {1}


def _given(layout: Layout) -> str | None:
    if layout.delimiter is None:
        return None
    delimiter = _SPELLED.get(layout.delimiter.lower(), layout.delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise InputError(f"{delimiter!r} cannot separate columns. Give --delimiter one character, or tab.")
    return delimiter


def _declared(file: TextFile) -> str | None:
    match = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', next(file.lines(), ""), re.IGNORECASE)
    return match[1] if match else None


def _sample(file: TextFile, delimiter: str) -> list[Line]:
    """The first rows. Quoting that breaks under a delimiter merely tried is no error yet."""
    lines: list[Line] = []
    with suppress(InputError):
        for line in islice(filter(lambda line: line.filled, _lines(file, Dialect(delimiter))), SAMPLE_ROWS):
            lines.append(line)
    return lines


def _quotes_are_text(file: TextFile, dialect: Dialect) -> bool:
    """Many programs write TSV without quoting. Then quoting fails, and every line has all its cells."""
    with suppress(InputError):
        if not any(line.error for line in _lines(file, dialect)):
            return False
    plain = replace(dialect, quoted=False)
    width = max((len(line.cells) for line in sample_of(_lines(file, plain))), default=0)
    return all(len(line.cells) == width for line in _lines(file, plain) if line.filled)


def _lines(file: TextFile, dialect: Dialect) -> Iterator[Line]:
    # The limit belongs to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_CHARACTERS))
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for line in islice(file.lines(), skipped, None):
            raw.append(line)
            yield line

    skipped = int(_declared(file) is not None)
    reader = csv.reader(
        remembered(),
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.padded,
        strict=True,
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
                raise _swallowing(number, "") from None
            if dialect.delimiter == ONE_COLUMN:
                yield Line(number, [raw[0].rstrip("\r\n")])
            else:
                yield Line(number, (), f"A quote is out of place. {_QUOTE_REMEDY}")
            continue
        if len(raw) > 1 and not dialect.trusted and _are_rows(raw, dialect.delimiter, len(cells)):
            raise _swallowing(number, " If those lines are one text, confirm it with --delimiter.")
        yield Line(number, cells)


def _are_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether each line of one record would be a whole row by itself, as between two stray quotes."""
    cut = re.escape(delimiter) + ("" if delimiter == "\t" else "(?! )")
    return width > 1 and all(len(re.findall(cut, line)) == width - 1 for line in lines)


def _swallowing(number: int, more: str) -> InputError:
    return InputError(f"A quote opened in line {number} would swallow the rows below. {_QUOTE_REMEDY}{more}")
