"""Converts what programs log of their calls to language models into OpenAI's chat messages."""
