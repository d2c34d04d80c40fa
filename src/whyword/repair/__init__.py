"""Writes a new training file that answers the findings of an audit."""
