"""Finds the header of a grid of cells, and names the cells below it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.limits import MOST_COLUMNS
from whyword.data.tables.rows import CRLF, EMPTY, SAMPLE_ROWS, Row, Source
from whyword.errors import InputError

_MOST_TITLE_ROWS = 20
_SHORT = "Rows with fewer cells than the header, whose last cells were taken as empty"
_REPEAT = "Repeats of the header skipped"


@dataclass(frozen=True)
class Line:
    number: int
    cells: Sequence[str]
    error: str | None = None

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def sample_of(lines: Iterable[Line]) -> list[Line]:
    return list(islice((line for line in lines if line.filled), SAMPLE_ROWS))


def is_number(cell: str) -> bool:
    """Also a date, a time or a code such as r17."""
    return bool(re.fullmatch(r"[^\W\d]{0,3}[-+_]?\d[\d\s.,:/TZ%+-]*", cell.strip()))


def is_prose(cell: str) -> bool:
    return len(cell.split(maxsplit=3)) > 3 or bool(re.search(r"[.!?\u3002\u2026]\W*$", cell[-20:]))


def separates(sample: Sequence[Line]) -> bool:
    """Whether most rows are cut where no space follows. In prose, one follows a comma."""
    cut = sum(any(not cell.startswith(" ") for cell in line.cells[1:]) for line in sample)
    return cut > len(sample) / 2


def named_header(sample: Sequence[Line], layout: Layout) -> tuple[int, int] | None:
    """The first row with the most known column names: how many it has, and its index."""
    known, found = names.known(layout), []
    sure = {"text", *map(names.key, names.given(layout))}
    for index, line in enumerate(sample[:_MOST_TITLE_ROWS]):
        hits = {
            at: cell for at, cell in enumerate(line.cells) if len(cell) < 500 and names.key(cell) in known
        }
        if not hits:
            continue
        above, below = sample[:index], sample[index + 1 :]
        if len(hits) == 1:
            # One word may as well be data: a label "review", a text "Comment".
            ((at, cell),) = hits.items()
            others = [other for other in line.cells if other != cell]
            if line.filled > 1 and any(
                cell in row.cells[at : at + 1] for row in below if row.cells != line.cells
            ):
                continue
            if names.key(cell) not in sure and any(re.search(r"[.!]$|^\d+$", other) for other in others):
                continue
            if line.filled == 1 and index > 3:
                continue
            if (
                line.filled > 1
                and above
                and (not below or sum(row.filled >= line.filled for row in above) > 2)
            ):
                continue
        found.append((len(hits), line.filled > 1 and (not index or separates(below)), -index))
    return (max(found)[0], -max(found)[2]) if found else None


def _header(sample: Sequence[Line], layout: Layout, unit: str) -> int | None:
    if named := named_header(sample, layout):
        return named[1]
    wide = sum(line.filled > 1 for line in sample) > len(sample) / 2
    index = next(at for at, line in enumerate(sample) if line.filled > 1) if wide else 0
    first, below = sample[index], sample[index + 1 :]
    like = unlike = False
    for at, cell in enumerate(first.cells):
        column = [line.cells[at] for line in below if at < len(line.cells) and line.cells[at].strip()]
        if cell.strip() and column:
            numbers = all(map(is_number, column))
            like |= cell in column or (numbers and is_number(cell))
            unlike |= wide and numbers and not re.search(r"\d", cell)
    prose = any(map(is_prose, first.cells))
    if unlike and not like:
        return index
    if like or prose or not below or (layout.text_column or "").isdecimal():
        return None
    raise InputError(
        f"{unit} {first.number} ({', '.join(first.cells)[:60]!r}) could be a header or a text. "
        "If it is a header, pass --text-column NAME; if not, the column's number, as in --text-column 1."
    )


def grid_source(
    lines: Callable[[], Iterator[Line]],
    layout: Layout,
    settings: Mapping[str, object],
    notes: Sequence[str],
    *,
    delimited: bool,
) -> Source:
    unit = "Line" if delimited else "Row"
    sample = sample_of(lines())
    if not sample:
        return Source((), lambda: iter(()), settings)
    index = _header(sample, layout, unit)
    header = None if index is None else sample[index]
    body = sample if index is None else sample[index + 1 :]
    widths = [len(line.cells) for line in body or sample]
    usual = max(sorted(set(widths)), key=widths.count)
    if header is None:
        titles, width = [""] * usual, usual
        notes = [*notes, f"There is no header: {unit.lower()} {sample[0].number} was read as data."]
    else:
        titles = [cell.strip() for cell in header.cells]
        # A cell under no name is the overflow of an unquoted text, unless such cells are the rule.
        while delimited and not titles[-1] and not _mostly_filled(body, len(titles) - 1):
            titles.pop()
        width = max(len(header.cells), usual)
        if index:
            notes = [*notes, f"The header is {unit.lower()} {header.number}; the title above it was skipped."]
    if len(titles) > MOST_COLUMNS:
        raise InputError(f"The table has over {MOST_COLUMNS:,} columns. Keep only those that are needed.")
    columns = [title or str(number) for number, title in enumerate(titles, 1)]

    def rows() -> Iterator[Row]:
        for line in lines():
            if header is None or line.number > header.number:
                yield _row(f"{unit} {line.number}", line, header, columns, width)

    return Source(columns, rows, {**settings, "header": header and header.number}, notes)


def _mostly_filled(lines: Sequence[Line], at: int) -> bool:
    return sum(bool("".join(line.cells[at : at + 1]).strip()) for line in lines) > len(lines) / 2


def _row(place: str, line: Line, header: Line | None, columns: Sequence[str], width: int) -> Row:
    if line.error:
        return Row(place, error=line.error)
    if not line.filled:
        return Row(place, remark=EMPTY)
    if header and header.filled > 1 and line.cells == header.cells:
        return Row(place, remark=_REPEAT)
    cells = {name: cell.replace("\r\n", "\n") for name, cell in zip(columns, line.cells, strict=False)}
    if len(line.cells) > width or "".join(line.cells[len(columns) :]).strip():
        error = f"It has {len(line.cells)} cells for {len(columns)} columns. Put the text in double quotes."
        return Row(place, cells, error)
    if len(line.cells) < len(columns):
        return Row(place, cells, remark=_SHORT)
    return Row(place, cells, remark=CRLF if any("\r\n" in cell for cell in line.cells) else None)
