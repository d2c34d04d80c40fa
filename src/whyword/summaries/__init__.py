"""Ranks the words and phrases that matter most across many explanations."""
