"""Finds the true labels of a table whose labels are only kept beside the results, as `explain` keeps them.

Nothing is computed from them. So they stay as they are written, and a doubtful label stays an ordinary cell.
"""

from dataclasses import replace

from whyword.data.example import Example
from whyword.data.tables import names
from whyword.data.tables.cells import as_labels
from whyword.data.tables.columns import by_flag, matching
from whyword.data.tables.lookup import cell
from whyword.data.tables.rows import BadRow
from whyword.data.tables.table import Table, naming_file
from whyword.errors import InputError, listed


def label_column(table: Table, named: str | None) -> tuple[str | None, list[str]]:
    """Returns the column that --label-column names, or else the only one with a usual name, and notes."""
    used = vars(table.columns).values()
    if named is not None:
        with naming_file(table.name):
            if (column := by_flag(table.source, named, "--label-column")) in used:
                raise InputError(f"The column {column!r} has another use. Name another with --label-column.")
        return column, []
    free = [column for column in table.source.columns if column not in used]
    if len(found := matching(free, ["label"]) or matching(free, names.LABEL)) > 1:
        rivals = listed(map(repr, found))
        return None, [f"Several columns could hold the true labels: {rivals}. Name one with --label-column."]
    if found and not matching(found, ["label", "labels", "gold_label"]):
        return found[0], [f"The column {found[0]!r} gives the true labels. Name another with --label-column."]
    return next(iter(found), None), []


def with_labels(row: Example | BadRow, column: str | None) -> Example | BadRow:
    """Moves the column's cell from the example's other cells to its labels, if it holds labels."""
    if column is None or isinstance(row, BadRow):
        return row
    try:
        labels = as_labels(value := cell(row.columns, column))
    except InputError:
        return row
    if isinstance(value, list) and len(labels) < len(value):  # a tag for each word repeats its labels
        return row
    return replace(row, labels=labels, columns={n: own for n, own in row.columns.items() if n != column})
