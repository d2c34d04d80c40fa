"""Whole files, explained into an output that can be resumed."""
