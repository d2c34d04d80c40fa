"""Fine-tunes an encoder into a classifier."""
