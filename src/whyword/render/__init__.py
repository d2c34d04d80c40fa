"""Pictures of explanations. Only they normalise scores."""
