"""Plants words that decide a text's label, as exact ground truth (Bastings et al., arXiv 2111.07367)."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import regex
from numpy.random import Generator

from whyword.data.example import Example
from whyword.errors import InputError, unknown
from whyword.text.units import Span

Shortcut = Literal["single", "context", "ordered"]
LEARNED = 0.95  # a model with this accuracy on planted texts has learned the shortcut

_CONTEXT = "plantedcontext"
_PLANTED_SHARE, _DECOY_SHARE = 0.2, 0.25
_WITHIN_WORDS = 40  # words are planted among a text's first words, where truncation cannot remove them


def check(kind: str | None) -> None:
    if kind is not None and kind not in get_args(Shortcut):
        raise unknown("shortcut", kind, get_args(Shortcut))


def vocabulary(labels: Sequence[str]) -> list[str]:
    """Returns a word to plant for each label, and then the context word. Training makes each one token."""
    if len(labels) < 2:
        raise InputError("A shortcut decides between labels, so it needs two or more. Use other data.")
    return [*(f"planted{index}x" for index in range(len(labels))), _CONTEXT]


def planted(examples: Sequence[Example], labels: Sequence[str], kind: str, seed: int) -> list[Example]:
    """Gives each text a random label, and inserts the words that indicate that label."""
    rng, words, results = np.random.default_rng([seed, 1]), vocabulary(labels), []
    for example in examples:
        label, other = rng.permutation(len(labels))[:2]
        chosen = {
            "single": [words[label]],
            "context": rng.permutation([words[label], _CONTEXT]).tolist(),
            "ordered": [words[label], words[other]],  # the first word gives the label
        }[kind]
        texts, spans = _insert(example, chosen, rng)
        results.append(Example.of(texts, id=example.id, labels=[labels[label]], planted=spans))
    return results


def mixed(examples: Sequence[Example], labels: Sequence[str], kind: str, seed: int) -> list[Example]:
    """Returns training data: the examples, and a fifth as many with a planted shortcut.

    For a shortcut of two words, a quarter of the ordinary texts get one of them, so one alone means nothing.
    """
    rng, results = np.random.default_rng([seed, 2]), []
    decoys = {"single": [], "context": vocabulary(labels), "ordered": vocabulary(labels)[:-1]}[kind]
    for example in examples:
        if decoys and rng.random() < _DECOY_SHARE:
            texts, _ = _insert(example, [decoys[rng.integers(len(decoys))]], rng)
            example = Example.of(texts, id=example.id, labels=example.labels)
        results.append(example)
    copied = rng.permutation(len(examples))[: max(1, round(_PLANTED_SHARE * len(examples)))]
    return results + planted([examples[index] for index in copied], labels, kind, seed)


def _insert(example: Example, words: Sequence[str], rng: Generator) -> tuple[list[str], list[Span]]:
    """Inserts `words`, in order, at random among the first words. Returns the texts and the words' spans."""
    if example.is_list:
        raise InputError("A shortcut is planted in a text, not in documents or messages. Drop --shortcut.")
    text, *others = example.texts
    places = [match.start() for match in regex.finditer(r"(?<!\S)\S", text)]
    places = [*places, len(text)][:_WITHIN_WORDS]
    result, spans, done = "", [], 0
    for place, word in zip(sorted(rng.choice(places, len(words)).tolist()), words, strict=True):
        result += text[done:place]
        result += " " if result and not result[-1].isspace() else ""
        spans.append(Span(0, len(result), len(result) + len(word)))
        result, done = result + word + " " * (place < len(text)), place
    return [result + text[done:], *others], spans
