"""Rules that change the backward pass of torch operations, so no model's code is copied."""
