"""The pipeline under both `compare` and `study`: `selection`, then `scoring`, then `score_table`."""
