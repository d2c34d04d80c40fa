"""Reads the examples that a Python caller gives: a path, a table in memory, or a list."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from contextlib import suppress
from dataclasses import replace
from itertools import starmap, zip_longest
from typing import Any

import numpy as np

from whyword.data import sources
from whyword.data.example import Dataset, Example, as_example
from whyword.data.json_values import json_value
from whyword.data.logs.messages import is_message
from whyword.data.tables.cells.lists import without_nulls
from whyword.data.tables.cells.values import as_id
from whyword.data.tables.columns.choice import choose_columns
from whyword.data.tables.examples import example_from, is_of_a_log
from whyword.data.tables.labels.cells import read_together
from whyword.data.tables.layout import DETECTED, Layout
from whyword.data.tables.readers import in_memory
from whyword.data.tables.rows import SAMPLE_ROWS, BadRow, Source
from whyword.data.tables.table import Table
from whyword.errors import InputError, listed

# A data frame or a Dataset is an iterable too, as far as a type checker can tell.
Examples = Iterable[Any] | str | os.PathLike[str]
Texts = Iterable[str | tuple[str, str | None] | list[Any] | Mapping[str, Any] | Example]

_RENAME = "In place of a flag, you can rename the table's columns to text, text_pair, id and label."


def dataset_of(
    examples: Examples | None,
    *,
    split: str | None = None,
    layout: Layout = DETECTED,
    reads_lists: bool = False,
) -> Dataset:
    """Returns the examples, each with an id. Without an id of its own, that is its position, from "0".

    Args:
        examples: A file or "KIND:PATH". Or a pandas or polars frame, an Arrow table or a Hugging Face
            Dataset, whose columns are chosen like a file's. Or `Example`s, dictionaries, texts, lists and
            (text, text_pair) tuples. None stands for the bundled set.
        split: The split of a public data set.
        layout: The names of the columns, and for a file how to read it.
        reads_lists: Whether a list of two strings is two documents, and not a pair.

    Raises:
        InputError: The examples cannot be read. A table's unreadable rows are in `failures` instead, and so
            are unreadable lists of documents or messages.
    """
    if examples is None or isinstance(examples, str | os.PathLike):
        return sources.read(None if examples is None else os.fspath(examples), split=split, layout=layout)
    require_no_split(split)
    if for_files := [name for name in layout.flags() if not name.endswith(("_column", "turn"))]:
        raise InputError(f"Only a file has a use for {for_files[0]}. Drop it.")
    if in_memory.is_table(examples):
        return _table(in_memory.source_of(examples), layout)
    if isinstance(examples, Mapping | bytes) or not isinstance(examples, Iterable):
        raise InputError(
            f"A {type(examples).__name__} is no list of examples. Give a list, a data frame or a file's path."
        )
    if not layout:
        return _listed(examples, reads_lists)
    items: list[Any] = list(examples)
    if not all(isinstance(item, Mapping) for item in items):
        raise InputError("Only a table or a list of dictionaries has columns. Drop the columns' names.")
    return _table(in_memory.source_of_rows(items), layout)


def require_no_split(split: str | None) -> None:
    if split is not None:
        raise InputError("Only a public data set has splits. Drop split.")


def _table(source: Source, layout: Layout) -> Dataset:
    if not source.sample:
        raise InputError("The table is empty. Give one with at least one text.")
    try:
        table = Table(source, "the given table", layout, annotations=True)
    except InputError as error:
        raise InputError(_with_renaming(str(error))) from None
    return replace(table.dataset(), notes=list(map(_with_renaming, table.notes)))


def _with_renaming(message: str) -> str:
    """Adds the remedy that works from Python to a message that names a flag of the command line."""
    return f"{message} {_RENAME}" if "-column" in message else message


def _listed(items: Iterable[Any], reads_lists: bool) -> Dataset:
    examples, failures = [], []
    for position, item in enumerate(items):
        try:
            example = example_from(item) if isinstance(item, Mapping) else _example(item, reads_lists)
            examples.append(example if example.id is not None else replace(example, id=str(position)))
        except InputError as error:
            failures.append(f"Example {position}: {error}")
            if not (reads_lists and (isinstance(item, list | np.ndarray) or _is_logged(item))):
                raise InputError(failures[-1]) from error
    (examples,), notes = read_together([examples])
    return Dataset(examples, "the given examples", +Counter(unreadable_row=len(failures)), failures, notes)


def _example(item: Any, reads_lists: bool) -> Example:
    """A data frame gives a list as an array, and a log's row as a dictionary."""
    if isinstance(item, np.ndarray) and item.ndim == 1:
        return as_example(without_nulls(json_value(item)), reads_lists)
    return example_from(item) if _is_logged(item) else as_example(item, reads_lists)


def _is_logged(item: object) -> bool:
    return isinstance(item, Mapping) and is_of_a_log(in_memory.frame_cells(item.items()))


def examples_of(
    texts: Texts, ids: Iterable[Any] | None, caller: str, reads_lists: bool = False
) -> Iterator[Example]:
    """Works like `rows_of`, but raises InputError when it comes to a text that cannot be read."""

    def checked(position: int, row: Example | BadRow) -> Example:
        if isinstance(row, BadRow):
            raise InputError(f"Text {position}: {row.error}")
        return row

    return starmap(checked, enumerate(rows_of(texts, ids, caller, reads_lists)))


def rows_of(
    texts: Texts, ids: Iterable[Any] | None, caller: str, reads_lists: bool = False
) -> Iterator[Example | BadRow]:
    """Returns the examples lazily, each with an id. Whatever can be refused without reading them is refused.

    Without `ids`, an `Example` keeps an id that it has, and any other text gets its position, from "0".
    A list of two strings is two documents for a model that `reads_lists`, and a pair for any other.
    """
    if in_memory.is_table(texts):
        raise InputError(f"{caller} takes a list of texts, not a whole table. {_which_column(texts)}")
    if not _is_list(texts):
        remedy = "Put a single text in a list." if isinstance(texts, str) else "Give a list or a column."
        raise InputError(f"{caller} takes a list of texts, not a {type(texts).__name__}. {remedy}")
    if isinstance(texts, list) and texts and all(map(is_message, texts)):
        raise InputError(f"{caller} takes a list of inputs, not of messages. Put the conversation in a list.")
    examples = (_row(item, position, reads_lists) for position, item in enumerate(texts))
    if ids is None:
        numbered = enumerate(examples)
        return (replace(e, id=str(at) if e.id is None else _id(e.id, at)) for at, e in numbered)
    if not _is_list(ids) or isinstance(ids, Set) or in_memory.is_table(ids):
        raise InputError(f"The ids cannot be a {type(ids).__name__}. Give a list, a column or an index.")
    if isinstance(texts, Sized) and isinstance(ids, Sized) and len(texts) != len(ids):
        raise InputError(f"There are {len(ids):,} ids for {len(texts):,} texts. Give one id for each text.")
    checked = (_id(value, position) for position, value in enumerate(ids))
    return _paired(examples, list(checked) if isinstance(ids, Sized) else checked)


def _row(item: Any, position: int, reads_lists: bool) -> Example | BadRow:
    try:
        return _example(item, reads_lists)
    except InputError as error:
        return BadRow(str(position), str(error))


def _is_list(value: object) -> bool:
    is_iterable = hasattr(value, "__iter__") or hasattr(value, "__getitem__")
    return is_iterable and not isinstance(value, str | bytes | Mapping)


def _id(value: object, position: int) -> str | int:
    if (id_ := as_id(in_memory.index_value(value))) is None:
        raise InputError(f"The id at position {position} is missing. Give one id for each text.")
    return id_


def _paired(examples: Iterable[Example | BadRow], ids: Iterable[str | int]) -> Iterator[Example | BadRow]:
    for position, (example, id_) in enumerate(zip_longest(examples, ids)):
        if example is None or id_ is None:
            ended, other = ("texts", "ids") if example is None else ("ids", "texts")
            raise InputError(f"The {ended} end after {position:,}, but the {other} go on. Give equally many.")
        yield replace(example, id=id_)


def _which_column(table: Any) -> str:
    source = in_memory.source_of(table, SAMPLE_ROWS)
    columns = [column for column in source.columns if column != source.index]
    with suppress(InputError):
        texts = (chosen := choose_columns(source, Layout(), annotations=False)[0]).texts
        if chosen.log:
            return 'Pass its rows as dictionaries, as pandas gives them with table.to_dict("records").'
        if texts[0] in columns:
            code = ", ".join(f"table[{name!r}]" for name in texts)
            what = f"pairs of texts: zip({code})" if texts[1:] else f"column of texts: {code}"
            return f"Pass its {what}."
    return f"Pass the column that holds the texts, as table[NAME]. It has {listed(map(repr, columns))}."
