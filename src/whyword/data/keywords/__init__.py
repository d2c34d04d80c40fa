"""Finds, reads and stems the keywords that serve as ground truth."""
