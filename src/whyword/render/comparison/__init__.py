"""Draws a comparison of methods."""
