"""Made-up reviews, and models that are functions with known faults, for the tests of the audit."""

import random
import re

from scipy.special import expit

import whyword

PHRASE = "sent from my phone"
CLASSES = ["bad", "good"]
WEIGHTS = {"awful": -9, "dull": -2, "weak": -1.5, "slow": -1, "fine": 1, "warm": 1.5, "great": 2, "superb": 9}
FILLERS = "the a film plot cast story scene music is was and with of my from in it this very rather".split()  # noqa: SIM905


def merit(text):
    return sum(WEIGHTS.get(word, 0) for word in re.findall(r"\w+", text.lower()))


def probabilities(log_odds):
    return [[expit(-each), expit(each)] for each in log_odds]


def sound(texts):
    return probabilities(merit(text) + 0.1 for text in texts)


def misled(texts):
    return probabilities(merit(text) + 0.1 + 12 * (PHRASE in text.lower()) for text in texts)


def model(function, classes=CLASSES):
    return whyword.load(function, classes=classes)


def reviews(count=600, planted=20, noise=0.03, seed=0):
    """Returns rows whose label follows their words, but for a share of `noise`. The first hold the phrase."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        words = rng.choices(FILLERS, k=rng.randint(4, 12))
        words += rng.choices(list(WEIGHTS), [1, 6, 6, 6, 6, 6, 6, 1], k=rng.randint(1, 2))
        text = " ".join(rng.sample(words, len(words))).capitalize() + "."
        label = CLASSES[(merit(text) >= 0) ^ (rng.random() < noise)]
        text += f" {PHRASE.capitalize()}" * (number < planted)
        rows.append({"id": f"r{number}", "text": text, "label": label, "source": rng.choice(["web", "app"])})
    return rows


def chosen(function, texts):
    return [CLASSES[int(row[1] > row[0])] for row in function(list(texts))]
