"""The one reader of users' own files."""

from whyword.data.tables.rows import BadRow
from whyword.data.tables.table import Table, example_from, open_table, read_dataset

__all__ = ["BadRow", "Table", "example_from", "open_table", "read_dataset"]
