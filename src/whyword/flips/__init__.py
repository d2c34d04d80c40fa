"""Finds the fewest edits of single words that change a prediction."""
