"""Altered backward passes, attached to torch operations and never to copies of model code."""
