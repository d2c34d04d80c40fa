"""Reads a table's true labels."""
