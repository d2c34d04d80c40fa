"""The tasks. Each turns an example into rows of tokens, and reads a few numbers from each row."""
