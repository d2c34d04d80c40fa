"""Draws explanations."""
