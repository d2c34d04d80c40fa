"""Reads and downloads the public data sets."""
