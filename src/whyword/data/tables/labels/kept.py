"""Finds the true labels of a table whose labels are only kept beside the results, as `explain` keeps them.

Nothing is computed from them. So they keep their spelling, and a doubtful label stays an ordinary cell.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from whyword.data.example import Example
from whyword.data.tables import names
from whyword.data.tables.cells import as_labels
from whyword.data.tables.columns import label_columns_by_flag, matching
from whyword.data.tables.labels.cells import LabelCells
from whyword.data.tables.labels.columns import from_named_columns
from whyword.data.tables.labels.decisions import Decisions
from whyword.data.tables.lookup import cell
from whyword.data.tables.rows import BadRow
from whyword.data.tables.table import Table, naming_file
from whyword.errors import InputError, listed


@dataclass(frozen=True)
class KeptLabels:
    columns: Sequence[str]  # one column of labels, or a 0/1 column for each label
    cells: LabelCells
    decisions: Decisions


def label_column(table: Table, named: str | None) -> tuple[KeptLabels | None, list[str]]:
    """Returns how to read the columns that --label-column names, or the one with a usual name, and notes."""

    def rows() -> Iterator[Mapping[str, object]]:
        return (row.cells for row in table.source.rows() if row.cells)

    with naming_file(table.name):
        columns, notes = _columns(table, named)
        if not columns:
            return None, notes
        cells = LabelCells(cell(own, columns[0]) for own in rows())
        used = {*table.columns.used, *columns}
        decisions = Decisions(rows(), [name for name in table.source.columns if name not in used])
    if cells.separator:
        notes.append(f"In the column {columns[0]!r}, {cells.separator!r} separates a row's labels.")
    return KeptLabels(columns, cells, decisions), notes + decisions.notes


def _columns(table: Table, named: str | None) -> tuple[Sequence[str], list[str]]:
    used = table.columns.used
    if columns := label_columns_by_flag(table.source, named):
        if taken := [column for column in columns if column in used]:
            raise InputError(f"The column {taken[0]!r} has another use. Name another with --label-column.")
        return columns, []
    free = [column for column in table.source.columns if column not in used]
    if len(found := matching(free, ["label"]) or matching(free, names.LABEL)) > 1:
        rivals = listed(map(repr, found))
        return (), [f"Several columns could hold the true labels: {rivals}. Name one with --label-column."]
    if found and not matching(found, ["label", "labels", "gold_label"]):
        return found, [f"The column {found[0]!r} gives the true labels. Name another with --label-column."]
    return found, []


def with_labels(
    row: Example | BadRow, kept: KeptLabels | None, of_model: Sequence[str] = ()
) -> Example | BadRow:
    """Moves the cells that hold the example's labels from its other cells to its labels.

    `of_model` are the model's labels. Each stays whole, and 0/1 columns with their names need no flag.
    """
    if isinstance(row, BadRow) or (kept and not kept.decisions.accept(row.columns)):
        return row
    if kept is None or len(kept.columns) > 1:
        return from_named_columns(row, kept.columns if kept else of_model) or row
    column = kept.columns[0]
    if matching(of_model, [column]) and (marked := from_named_columns(row, of_model)):
        return marked
    try:
        value = cell(row.columns, column)
        labels = as_labels(value) if value in of_model else kept.cells.separated(value)
    except InputError:
        return row
    if isinstance(value, list) and len(labels) < len(value):  # a tag for each word repeats its labels
        return row
    return replace(row, labels=labels, columns={n: own for n, own in row.columns.items() if n != column})
