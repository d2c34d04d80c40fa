"""Reads checkpoints and adapters from the hub or a folder."""
