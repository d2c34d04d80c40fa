"""Pictures of the training rows behind a prediction."""
