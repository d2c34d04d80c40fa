"""Functions that serve as models in the tests of flips."""

from scipy.special import expit

import whyword
from whyword.text.units import words

WEIGHTS = {"good": 2.0, "great": 3.0, "fine": 1.0, "bad": -2.5}


class Counting:
    """A function of single texts as a model, which remembers what it was sent."""

    def __init__(self, function, classes=("no", "yes"), **options):
        self.function, self.sent = function, []
        self.classifier = whyword.load(self.__call__, classes=list(classes), **options)

    def __call__(self, texts):
        self.sent += texts
        return [self.function(text) for text in texts]

    def flip(self, text, **options):
        self.sent.clear()
        flips = whyword.flip(self.classifier, text, **options)
        assert flips.search.calls == len(self.sent) == len(set(self.sent)) <= options.get("max_calls", 100)
        return flips


def sentiment(text):
    score = sum(WEIGHTS.get(text[slice(*place)], 0.0) for place in words(text)) - 0.5
    return [expit(-score), expit(score)]
