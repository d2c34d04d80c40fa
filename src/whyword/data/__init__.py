"""The user's tables, the public data sets and keyword ground truth. Nothing here knows a model."""
