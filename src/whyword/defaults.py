"""Defaults and limits that are known without importing torch."""

FORMAT = 1  # the version of the stored records
MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
METHOD = "gates"
FALLBACK_METHODS = "smoothgrad_x_input", "shapley"  # for a model that cannot serve the default, best first
MOST_CHARACTERS = 1_000_000  # in one text
