"""Finds the header of a CSV file or a sheet, and gives the cells below it their columns' names."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MAX_COLUMNS
from whyword.data.tables.rows import CRLF, EMPTY, SAMPLE_ROWS, Row, Source, counted
from whyword.errors import InputError

_MAX_TITLE_ROWS = 20
_SENTENCE_END = re.compile(r"[.!?\u3002\u2026]\W*$")
_JSON_OBJECTS = re.compile(r"""\[?\s*\{\s*["']""")
_SHORT = "Rows with fewer cells than the header, whose last cells were taken as empty"
_FENCE = "It is a code fence of Markdown. Remove it."
_TITLE = (
    "It has one cell and is above the table, so it may be a title. Remove it, or fill in its other cells."
)
_REPEAT = "Repeats of the header skipped"


@dataclass(frozen=True)
class Line:
    """A row of a CSV file or a sheet, before its cells have names."""

    number: int
    cells: Sequence[str]
    error: str | None = None

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def sample_of(lines: Iterable[Line]) -> list[Line]:
    return list(islice((line for line in lines if line.filled), SAMPLE_ROWS))


def is_number(cell: str) -> bool:
    """Tells whether a cell is a number, a date, a time or a code such as r17."""
    return bool(re.fullmatch(r"[^\W\d]{0,3}[-+_]?\d[\d\s.,:/TZ%+-]*", cell.strip()))


def looks_delimited(sample: Sequence[Line]) -> bool:
    """Tells whether most rows have a delimiter with no space after it, unlike a comma in prose."""
    count = sum(any(not cell.startswith(" ") for cell in line.cells[1:]) for line in sample)
    return count > len(sample) / 2


def known_header(sample: Sequence[Line], layout: Layout) -> tuple[int, int] | None:
    """Finds the first row with the most known column names. Returns their number and the row's index."""
    known, found = names.known(layout), []
    for index, line in enumerate(sample[:_MAX_TITLE_ROWS]):
        hits = [at for at, cell in enumerate(line.cells) if len(cell) < 500 and names.key(cell) in known]
        if len(hits) > 1 or (hits and not _is_data_or_title(sample, index, hits[0], layout)):
            is_wide = line.filled > 1 and (not index or looks_delimited(sample[index + 1 :]))
            found.append((len(hits), is_wide, -index))
    return (max(found)[0], -max(found)[2]) if found else None


def _is_data_or_title(sample: Sequence[Line], index: int, at: int, layout: Layout) -> bool:
    """Tells whether a row's only known name is there by chance, as a label "review" or a text "Comment"."""
    line, above, below = sample[index], sample[:index], sample[index + 1 :]
    name = line.cells[at]
    is_certain = names.key(name) in {"text", *map(names.key, layout.named_columns())}
    if not is_certain and any(re.search(r"[.!]$|^\d+$", cell) for cell in line.cells if cell != name):
        return True
    if line.filled <= 1:
        return index > 3
    recurs = any(name in row.cells[at : at + 1] for row in below if row.cells != line.cells)
    return recurs or (bool(above) and (not below or sum(row.filled >= line.filled for row in above) > 2))


def _header_index(sample: Sequence[Line], layout: Layout, unit: str) -> int | None:
    """Returns the header's index. Without known names, the first full row is compared with those below."""
    if known := known_header(sample, layout):
        return known[1]
    wide = sum(line.filled > 1 for line in sample) > len(sample) / 2
    if wide and _heads_an_index(sample) and not (layout.text_column or "").isdecimal():
        return 0
    index = next(at for at, line in enumerate(sample) if line.filled > 1) if wide else 0
    first, below = sample[index], sample[index + 1 :]
    like_data = unlike_data = False
    for at, cell in enumerate(first.cells):
        column = [line.cells[at] for line in below if at < len(line.cells) and line.cells[at].strip()]
        if cell.strip() and column:
            numbers = all(map(is_number, column))
            like_data |= cell in column or (numbers and is_number(cell))
            unlike_data |= wide and numbers and not re.search(r"\d", cell)
            unlike_data |= all(map(_JSON_OBJECTS.match, column)) and bool(re.fullmatch(r"[\w. ]+", cell))
    if unlike_data and not like_data:
        return index
    if like_data or _has_prose(first) or not below or (layout.text_column or "").isdecimal():
        return None
    if names.has_context_and_question(first.cells):
        return index
    raise InputError(
        f"{unit} {first.number} ({', '.join(first.cells)[:60]!r}) could be a header or a text. "
        "If it is a header, pass --text-column NAME; if not, the column's number, as in --text-column 1."
    )


def _has_prose(line: Line) -> bool:
    return any(len(c.split(maxsplit=3)) > 3 or _SENTENCE_END.search(c[-20:]) for c in line.cells)


def _heads_an_index(sample: Sequence[Line]) -> bool:
    """Tells whether the first row has short names above all columns but the first, which holds numbers."""
    first, *below = sample
    is_named = not first.cells[0] and first.filled == len(first.cells) - 1 and not _has_prose(first)
    return is_named and all(is_number(line.cells[0]) for line in below)


def grid_source(
    lines: Callable[[], Iterable[Line]], layout: Layout, notes: list[str], *, delimited: bool
) -> Source:
    """Returns the rows below the header. `delimited` is true for a CSV file and false for a sheet."""
    unit = "Line" if delimited else "Row"
    sample = sample_of(lines())
    if not sample:
        return Source((), list)
    index = _header_index(sample, layout, unit)
    header = None if index is None else sample[index]
    body = sample if index is None else sample[index + 1 :]
    widths = [len(line.cells) for line in body or sample]
    usual_width = max(sorted(set(widths)), key=widths.count)
    if header is None:
        titles, width = [""] * usual_width, usual_width
        notes.append(f"There is no header: {unit.lower()} {sample[0].number} was read as data.")
    else:
        titles = [cell.strip() for cell in header.cells]
        # A last column with no name is dropped if it is mostly empty: its cells are from unquoted commas.
        while delimited and not titles[-1] and not _mostly_filled(body, len(titles) - 1):
            titles.pop()
        width = max(len(header.cells), usual_width)
        if index:
            notes.append(f"The header is {unit.lower()} {header.number}; the title above it was skipped.")
    if not delimited:  # a sheet's lines leave out its empty rows
        filled = [line.number for line in lines() if line.number >= (header or sample[0]).number]
        notes += counted({EMPTY: filled[-1] - filled[0] + 1 - len(filled)})
    if len(titles) > MAX_COLUMNS:
        raise InputError(f"The table has over {MAX_COLUMNS:,} columns. Keep only those that are needed.")
    numbers: dict[str, int] = {}
    columns = [
        title if numbers.setdefault(title, number) == number else f"{title}{names.REPEATED}{number}"
        for number, title in enumerate((title or str(at) for at, title in enumerate(titles, 1)), 1)
    ]

    full = [line.number for line in sample if line.filled > 1]
    first_row = full[0] if header is None and len(full) > len(sample) / 2 else 0

    def rows() -> Iterator[Row]:
        for line in lines():
            if header and line.number <= header.number:
                continue
            if len(line.cells) == 1 and re.fullmatch(r"```\w*", line.cells[0]):
                yield Row(f"{unit} {line.number}", error=_FENCE)
            elif line.number < first_row and line.filled and line.cells[0]:
                yield Row(f"{unit} {line.number}", error=_TITLE)
            else:
                yield _row(f"{unit} {line.number}", line, header, columns, width)

    # A data frame's index is the one unnamed column that has cells, just left of the first name.
    unnamed = next((at for at, title in enumerate(titles) if title), 0)
    filled = [at for at in range(unnamed) if _mostly_filled(body, at)]
    index_column = columns[filled[0]] if filled == [unnamed - 1] else names.index_among(columns)
    return Source(columns, rows, notes, index_column)


def _mostly_filled(lines: Sequence[Line], at: int) -> bool:
    return sum(bool("".join(line.cells[at : at + 1]).strip()) for line in lines) > len(lines) / 2


def _row(place: str, line: Line, header: Line | None, columns: Sequence[str], width: int) -> Row:
    if line.error:
        return Row(place, error=line.error)
    if not line.filled:
        return Row(place, note=EMPTY)
    if header and header.filled > 1 and line.cells == header.cells:
        return Row(place, note=_REPEAT)
    cells = {name: cell.replace("\r\n", "\n") for name, cell in zip(columns, line.cells, strict=False)}
    if len(line.cells) > width or "".join(line.cells[len(columns) :]).strip():
        error = f"It has {len(line.cells)} cells for {len(columns)} columns. Put the text in double quotes."
        return Row(place, cells, error)
    if len(line.cells) < len(columns):
        return Row(place, cells, note=_SHORT)
    return Row(place, cells, note=CRLF if any("\r\n" in cell for cell in line.cells) else None)
