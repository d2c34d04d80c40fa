"""The kinds of model that whyword runs. Each is a subclass of `Classifier`."""
