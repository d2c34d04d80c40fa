"""Reads the data of an audit. The rows of a log stay on disk."""

import os
from collections import Counter
from typing import cast

from whyword.data import sources
from whyword.data.example import Dataset, Example
from whyword.data.given import Examples, dataset_of
from whyword.data.tables import Table, open_table
from whyword.data.tables.layout import Layout
from whyword.diagnosis.logs.stored import StoredList


def read_audited(data: Examples, split: str | None, layout: Layout) -> Dataset:
    """Reads a file, a public set or a table in memory. For a file of answers, `examples` is a StoredList."""
    if not isinstance(data, str | os.PathLike):
        return dataset_of(data, split=split, layout=layout)
    kind, path = sources.parse(os.fspath(data))
    if kind is not None or path is None or split is not None:
        return sources.read_texts(os.fspath(data), split, layout)
    sources.require_a_table(path, layout)
    with open_table(path, layout, annotations=True) as table:
        first = next((row for row in table if isinstance(row, Example)), None)
        return _stored(table) if first and (first.is_list or table.columns.answer) else table.dataset()


def is_log(data: Dataset) -> bool:
    """Tells whether some row has what an answer can rest on: documents, messages or a context."""
    return any(each.is_list or each.answer is not None or len(each.segments) > 1 for each in data.examples)


def _stored(table: Table) -> Dataset:
    examples, failures = StoredList[Example](), []
    for position, row in enumerate(table):
        if isinstance(row, Example):
            examples.append(row)
        else:
            failures.append(row.error if row.id == str(position) else f"Row {row.id!r}: {row.error}")
    skipped = +Counter(unreadable_row=len(failures))
    return Dataset(cast(list[Example], examples), table.name, skipped, failures, table.notes)
