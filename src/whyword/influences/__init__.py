"""Finds the training rows that taught a model a prediction."""
