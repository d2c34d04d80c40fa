"""Decides which of a table's columns to read."""

from whyword.data.tables.names import matching

__all__ = ["matching"]
