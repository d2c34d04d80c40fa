"""Draws a summary of the strongest words in many explanations."""
