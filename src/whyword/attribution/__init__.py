"""Explains one text, many texts or a whole file."""
