"""Draws the keywords of each class."""
