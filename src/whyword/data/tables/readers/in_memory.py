"""Reads the tables that a program holds: pandas and polars frames, Arrow tables and Hugging Face Datasets.

They are told apart by their methods, so that none of those libraries has to be installed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

import numpy as np

from whyword.data.json_values import json_value
from whyword.data.tables import names
from whyword.data.tables.readers import arrow
from whyword.data.tables.rows import Row, Source
from whyword.errors import InputError, listed

_AT_ONCE = 1024


def is_table(value: object) -> bool:
    # The class is asked, since a pandas Series answers to the labels of its index as attributes.
    return any(hasattr(type(value), name) for name in ("columns", "column_names"))


def source_of(table: Any, most_rows: int | None = None) -> Source:
    """Returns the columns and rows of whatever `is_table` accepts, or says how to make it readable."""
    if hasattr(type(table), "itertuples") and hasattr(type(table), "iat"):
        frame = table.iloc[:most_rows]
        # pandas gives Arrow's lists as arrays, and its objects as they are.
        is_of_arrow = any(isinstance(value, np.ndarray) for row in frame.iloc[:1].to_numpy() for value in row)
        return replace(_pandas(frame), pads_objects=is_of_arrow)
    return replace(source_of_rows(islice(_records(table), most_rows)), pads_objects=True)


def _records(table: Any) -> Iterable[Mapping[str, object]]:
    kind = type(table)
    if isinstance(table, Mapping):
        raise InputError(
            f"The data set has the splits {listed(map(repr, table))}. "
            f"Give one, such as data[{'test' if 'test' in table else next(iter(table), 'test')!r}]."
        )
    if hasattr(kind, "with_format"):
        classes = arrow.class_names({"features": table.features and table.features.to_dict()})
        batches = table.with_format("arrow").iter(batch_size=_AT_ONCE)
        return (cells for batch in batches for cells in arrow.batch_cells(batch, classes))
    if hasattr(kind, "to_batches"):
        return (cells for batch in table.to_batches(_AT_ONCE) for cells in arrow.batch_cells(batch, {}))
    if hasattr(kind, "iter_rows"):
        return map(dict, table.iter_rows(named=True))
    raise InputError(f"A {kind.__name__} cannot be read. Collect its rows in a pandas or polars DataFrame.")


def source_of_rows(records: Iterable[Mapping[Any, object]]) -> Source:
    rows = [frame_cells(record.items()) for record in records]
    return _source(list(dict.fromkeys(name for cells in rows for name in cells)), rows, None)


def frame_cells(cells: Iterable[tuple[object, object]]) -> dict[str, object]:
    """Converts the values of NumPy and pandas to Python's. Bytes stay, so that they are refused as a text."""
    return {str(name): value if isinstance(value, bytes) else json_value(value) for name, value in cells}


def index_value(value: object) -> object:
    """Converts one entry of an index like a cell. That of an index with several levels becomes a string."""
    plain = json_value(value)
    return str(tuple(plain)) if isinstance(value, tuple) else plain


def _pandas(frame: Any) -> Source:
    columns = [str(name) for name in frame.columns]
    rows = [frame_cells(zip(columns, row, strict=True)) for row in frame.itertuples(index=False, name=None)]
    entries, name = list(map(index_value, frame.index)), frame.index.name
    if name is None and entries == list(range(len(rows))):
        return _source(columns, rows, None)
    spare = (f"__index_level_{level}__" for level in count())
    candidates = chain(["index" if name is None else str(name)], spare)
    index = next(each for each in candidates if not names.matching(columns, [each]))
    for cells, entry in zip(rows, entries, strict=True):
        cells[index] = entry
    return _source([*columns, index], rows, index)


def _source(columns: Sequence[str], cells: Sequence[Mapping[str, object]], index: str | None) -> Source:
    # An empty row is reported and not skipped, so that the positions stay those of the frame.
    rows = [Row(f"The row at position {position}", row) for position, row in enumerate(cells)]
    return Source(columns, lambda: rows, index=index or names.index_among(columns), is_frame=True)
