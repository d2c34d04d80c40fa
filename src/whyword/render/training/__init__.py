"""Draws the record of a training run."""
