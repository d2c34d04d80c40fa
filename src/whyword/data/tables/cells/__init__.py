"""Finds a cell in a row, and converts it to a text, an id or an annotation."""
