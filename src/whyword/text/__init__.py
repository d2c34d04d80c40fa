"""Units cut from a string, and tokens aligned to them. Nothing here knows a model."""
