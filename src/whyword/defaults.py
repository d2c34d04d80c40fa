"""Defaults that the command line shows without importing torch."""

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
METHOD = "smoothgrad_x_input"
