"""Decides which of a table's columns to read."""
