"""Reads, checks and runs a model. Methods and metrics reach it only through a probe."""
