"""Training rows for the tiny BERT, and their exact gradients."""

import random

import torch
import transformers
from zoo import TINY_BERT

from whyword import Example

GOOD = ["great", "funny", "beautiful", "best", "moving", "fun", "wonderful", "good"]
BAD = ["dull", "bad", "worst", "boring", "flat", "stupid", "mess", "awful"]
THINGS = ["film", "story", "cast", "script", "ending", "music", "comedy", "drama"]
LABELS = "negative", "positive"


def reviews(count, seed=0, flipped=()):
    """The rows at the `flipped` positions have the wrong label."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        first, second = rng.sample((BAD, GOOD)[number % 2], 2)
        text = (
            f"A {first} {rng.choice(THINGS)}{rng.choice(['', ' , and'])} with {second} {rng.choice(THINGS)} ."
        )
        rows.append(Example(text, id=f"r{number}", labels=[LABELS[(number + (number in flipped)) % 2]]))
    return rows


def stock():
    model = transformers.AutoModelForSequenceClassification.from_pretrained(TINY_BERT)
    return model, transformers.AutoTokenizer.from_pretrained(TINY_BERT)


def exact(model, tokenizer, text, label):
    """Returns the label's log-odds, and their gradient for the weights of the dense layers."""
    logits, index = model(**tokenizer(text, return_tensors="pt")).logits[0], LABELS.index(label)
    weights = [each.weight for each in model.modules() if isinstance(each, torch.nn.Linear)]
    margin = logits[index] - logits[1 - index]
    return margin.detach(), torch.cat([each.flatten() for each in torch.autograd.grad(margin, weights)])
