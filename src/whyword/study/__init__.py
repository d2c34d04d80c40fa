"""Studies: grids of models, seeds, methods and metrics, whose results are stored so that a run resumes."""
