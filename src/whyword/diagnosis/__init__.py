"""The audit: where a model fails, and what it leans on."""
