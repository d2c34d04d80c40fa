"""The tasks, by their Hugging Face names."""
