"""Runs a torch model in batches: its own forward pass, and the quicker ways that match it."""
