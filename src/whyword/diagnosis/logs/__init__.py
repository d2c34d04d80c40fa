"""Audits a log of answers: which rest on nothing, which documents go unused, and what steers the model."""
