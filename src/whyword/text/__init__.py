"""Cuts a text into units and windows, and aligns tokens with the units."""
