"""Writes the results of the checks into the audit's record."""
