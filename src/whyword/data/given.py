"""Reads the examples that a Python caller gives: a path, a table in memory, or a list."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from whyword.data import sources
from whyword.data.example import Dataset, as_example
from whyword.data.tables.examples import example_from
from whyword.data.tables.labels.cells import read_together
from whyword.data.tables.layout import DETECTED, Layout
from whyword.data.tables.readers import in_memory
from whyword.data.tables.rows import Source
from whyword.data.tables.table import Table, as_dataset
from whyword.errors import InputError

# A data frame or a Dataset is an iterable too, as far as a type checker can tell.
Examples = Iterable[Any] | str | os.PathLike[str]

_RENAME = "In place of a flag, you can rename the table's columns to text, text_pair, id and label."


def dataset_of(examples: Examples | None, *, split: str | None = None, layout: Layout = DETECTED) -> Dataset:
    """Returns the examples, each with an id. Without an id of its own, that is its position, from "0".

    Args:
        examples: A file or "KIND:PATH". Or a pandas or polars frame, an Arrow table or a Hugging Face
            Dataset, whose columns are chosen like a file's. Or `Example`s, dictionaries, texts and
            (text, text_pair) tuples. None stands for the bundled set.
        split: The split of a public data set.
        layout: The names of the columns, and for a file how to read it.

    Raises:
        InputError: The examples cannot be read. A table's unreadable rows are in `failures` instead.
    """
    if examples is None or isinstance(examples, str | os.PathLike):
        return sources.read(None if examples is None else os.fspath(examples), split=split, layout=layout)
    require_no_split(split)
    if for_files := [name for name in layout.flags() if not name.endswith("_column")]:
        raise InputError(f"Only a file has a use for {for_files[0]}. Drop it.")
    if in_memory.is_table(examples):
        return _table(in_memory.source_of(examples), layout)
    if isinstance(examples, Mapping | bytes) or not isinstance(examples, Iterable):
        raise InputError(
            f"A {type(examples).__name__} is no list of examples. Give a list, a data frame or a file's path."
        )
    if not layout:
        return _listed(examples)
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
    return as_dataset(table, table.name, list(map(_with_renaming, table.notes)))


def _with_renaming(message: str) -> str:
    """Adds the remedy that works from Python to a message that names a flag of the command line."""
    return f"{message} {_RENAME}" if "-column" in message else message


def _listed(items: Iterable[Any]) -> Dataset:
    examples = []
    for position, item in enumerate(items):
        try:
            example = example_from(item) if isinstance(item, Mapping) else as_example(item)
        except InputError as error:
            raise InputError(f"Example {position}: {error}") from error
        examples.append(example if example.id is not None else replace(example, id=str(position)))
    (examples,), notes = read_together([examples])
    return as_dataset(examples, "the given examples", notes)
