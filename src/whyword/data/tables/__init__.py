"""Reads the user's own files as examples. Every command that takes a table uses this package."""

from whyword.data.tables.rows import BadRow
from whyword.data.tables.table import Table, open_table, read_dataset

__all__ = ["BadRow", "Table", "open_table", "read_dataset"]
