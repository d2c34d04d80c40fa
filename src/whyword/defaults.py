"""Defaults and limits that are known without importing torch."""

FORMAT = 1  # the version of the stored records
MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
METHOD = "tested"
METHOD_FOR_A_WRITTEN_ANSWER = "gates"  # each deletion would cost a pass over the whole context
FALLBACK_METHODS = "smoothgrad_x_input", "shapley"  # for a model that cannot serve the default, best first
MOST_LISTED = 5  # the units in a top list
MOST_CHARACTERS = 1_000_000  # in one text
