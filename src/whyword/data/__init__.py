"""Reads the user's tables, the public data sets and keyword ground truth. Nothing here uses a model."""
