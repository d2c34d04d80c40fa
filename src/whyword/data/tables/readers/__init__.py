"""Turns each format of file, and each table in memory, into columns and rows."""
