"""Readers for the public data sets, and their downloads."""
