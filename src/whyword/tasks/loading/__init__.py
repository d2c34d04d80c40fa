"""Finds the task of a named, saved or live model."""
