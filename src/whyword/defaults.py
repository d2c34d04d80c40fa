"""Defaults and limits that are known without importing torch."""

FORMAT = 1  # the version of the stored records
MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
METHOD = "tested"
# Each deletion of `tested` would cost a pass over the whole context. The second is for a model with no cache.
METHODS_FOR_A_WRITTEN_ANSWER = "gates:context=cached", "gates"
FALLBACK_METHODS = "smoothgrad_x_input", "shapley"  # for a model that cannot serve the default, best first
MOST_LISTED = 5  # the units in a top list
MOST_CHARACTERS = 1_000_000  # in one text or list
MOST_SEGMENTS = 1000  # in one list
