"""Finds the true labels of a table whose labels are only kept beside the results, as `explain` keeps them.

Nothing is computed from them. So they keep their spelling, and a doubtful label stays an ordinary cell.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from whyword.data.example import Example
from whyword.data.tables import BadRow, Table, names
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.cells.values import as_labels
from whyword.data.tables.columns.choice import label_columns_by_flag
from whyword.data.tables.labels.cells import LabelCells
from whyword.data.tables.labels.columns import from_named_columns
from whyword.data.tables.labels.decisions import Decisions
from whyword.data.tables.readers.decoding import naming_file
from whyword.errors import InputError, listed


class KeptLabels(NamedTuple):
    columns: Sequence[str]  # one column of labels, or a 0/1 column for each label
    cells: LabelCells
    decisions: Decisions


def label_column(table: Table, named: str | None) -> tuple[KeptLabels | None, list[str]]:
    """Returns how to read the columns that --label-column names, or the one with a usual name, and notes."""
    source, used, notes = table.source, table.columns.used, []
    free = [column for column in source.columns if column not in used]
    with naming_file(table.name):
        columns = label_columns_by_flag(source, named) or names.preferred(free, names.LABEL)
        if taken := [column for column in columns if column in used]:
            raise InputError(f"The column {taken[0]!r} has another use. Name another with --label-column.")
        if not columns:
            return None, []
        if named is None and len(columns) > 1:
            rivals = listed(map(repr, columns))
            return None, [
                f"Several columns could hold the true labels: {rivals}. Name one with --label-column."
            ]
        cells = LabelCells(cell(row, columns[0]) for row in source.cells())
        decisions = Decisions(source.cells(), [column for column in free if column not in columns])
    if named is None and not names.matching(columns, ["label", "labels", "gold_label"]):
        notes.append(f"The column {columns[0]!r} gives the true labels. Name another with --label-column.")
    if cells.separator:
        notes.append(f"In the column {columns[0]!r}, {cells.separator!r} separates a row's labels.")
    return KeptLabels(columns, cells, decisions), notes + decisions.notes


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
    if names.matching(of_model, [column]) and (marked := from_named_columns(row, of_model)):
        return marked
    try:
        value = cell(row.columns, column)
        labels = as_labels(value) if value in of_model else kept.cells.separated(value)
    except InputError:
        return row
    if isinstance(value, list) and len(labels) < len(value):  # a tag for each word repeats its labels
        return row
    return replace(
        row, labels=labels, columns={name: row.columns[name] for name in row.columns if name != column}
    )
