"""Talks to a model behind an OpenAI-compatible server."""
