"""Runs long work in blocks, here or on a cluster, so that a stopped run resumes."""
