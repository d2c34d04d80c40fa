"""The pipeline under `compare` and `study`: select, explain, score, aggregate and judge."""
