"""Models of sentence-transformers, which run on that library's own modules."""
