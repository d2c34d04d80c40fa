"""A labelled corpus as the labels and the candidate keywords of each text."""

import re
from pathlib import Path

from whyword.data.example import Dataset, Example
from whyword.data.tables import open_table, read_dataset
from whyword.data.tables.cells import as_labels, as_list, cell
from whyword.data.tables.formats import read_source
from whyword.data.tables.layout import Layout
from whyword.data.tables.names import key
from whyword.errors import InputError, unknown
from whyword.text import units


def words_of(example: Example) -> list[str]:
    """The example's words, without punctuation."""
    texts = example.text, example.text_pair or ""
    spans = example.words or [(i, *span) for i, text in enumerate(texts) for span in units.words(text)]
    found = (texts[segment][start:end] for segment, start, end in spans)
    return [word for word in found if any(map(str.isalnum, word))]


def with_column(path: Path, layout: Layout, column: str) -> tuple[Dataset, list[list[str]]]:
    """The user's table, and for each of its examples the keywords in `column`."""
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise InputError("--keyword-column needs a table in a regular file. Save the data as one.")
    dataset = read_dataset(path, layout)
    source = read_source(path, layout)
    if key(column) not in map(key, source.columns):
        raise unknown("--keyword-column", column, source.columns)
    keywords = []
    with open_table(path, layout, annotations=True) as table:
        for read, row in zip(table, (row for row in source.rows() if row.is_data), strict=True):
            try:
                if isinstance(read, Example):
                    keywords.append(_listed(cell(row.cells or {}, column)))
            except InputError:
                raise InputError(
                    f"{row.place} has keywords that cannot be read. Give a list, or words between commas."
                ) from None
    return dataset, keywords


def _listed(value: object) -> list[str]:
    if isinstance(value, str) and not value.lstrip().startswith("["):
        value = re.split(r"[,;|\n]", value)
    elif isinstance(value, str):
        value = as_list(value)
    return as_labels(value)
