"""The tasks of a language model behind a server."""
