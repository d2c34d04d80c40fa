"""Reads the workbooks of spreadsheet programs."""
