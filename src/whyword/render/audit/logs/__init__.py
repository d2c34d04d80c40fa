"""Draws the audit of a log of answers."""
