"""Fine-tuning, and grids of models, seeds, methods and metrics that can be resumed."""
