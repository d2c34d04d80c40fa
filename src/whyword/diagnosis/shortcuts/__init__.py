"""Proposes phrases that may be shortcuts, and tests them by inserting and removing them."""
