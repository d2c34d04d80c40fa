"""The tasks of a language model, and the prompts and decoding that they share."""
