"""Measures how much a sentence of an answer rests on the context, before any source is proposed."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex
from scipy.special import expit

from whyword.methods.coalitions import Floats

# A script without spaces is cut at every character, so none of its words is long enough to count as new.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}\p{N}]+")
_DIGIT, _ITEM_NUMBER = regex.compile(r"\p{N}"), regex.compile(r"\W*\d{1,3}[.)]\s")
_CLAIMS_NOTHING = regex.compile(r"[:?\uff1a\uff1f]\W*$")
_STEM = 5  # letters. A shorter word is never new, and longer ones match if they begin alike.
_GAIN_OF_A_HELPED_WORD = 2.0


class Signs(NamedTuple):
    """What tells whether a sentence rests on the context.

    A *gain* is a log-probability with the context minus that without it. A word is *new* if it is not in
    the input, and gains little from the context.

    Attributes:
        gain: The inverse hyperbolic sine of the tokens' mean gain.
        new_words: The logarithm of one more than the number of new words.
        new_number: 1 if a word with a digit is not in the input.
        claims_nothing: 1 if the sentence ends in a colon or a question mark.
    """

    gain: float
    new_words: float
    new_number: float
    claims_nothing: float


# A logistic regression on RAGTruth's dev sources, with equal weight for marked and unmarked sentences.
WEIGHTS, BIAS = Signs(1.0, -1.3, -1.7, 2.4), 0.85
LEAST_SUPPORT = 0.3  # of a sentence that has sources. There it was best at finding the marked answers.


class Context:
    def __init__(self, texts: Iterable[str]) -> None:
        """`texts` holds all of the input, with any question."""
        self._stems = {_stem(word) for text in texts for word in _WORD.findall(text)}

    def support(
        self, answer: str, place: tuple[int, int], tokens: Sequence[tuple[int, int]], gains: Floats
    ) -> float:
        """Returns a number from 0 to 1 for that place in the answer, given its tokens' offsets and gains."""
        return float(expit(BIAS + np.dot(WEIGHTS, self.signs(answer, place, tokens, gains))))

    def signs(
        self, answer: str, place: tuple[int, int], tokens: Sequence[tuple[int, int]], gains: Floats
    ) -> Signs:
        item, (starts, ends) = _ITEM_NUMBER.match(answer, *place), np.array(tokens).T
        words = _WORD.finditer(answer, item.end() if item else place[0], place[1])
        absent = [word for word in words if _stem(word[0]) not in self._stems]
        numbers = [word for word in absent if _DIGIT.search(word[0])]
        new = sum(
            gains[(starts < word.end()) & (word.start() < ends)].sum() < _GAIN_OF_A_HELPED_WORD
            for word in absent
            if len(word[0]) >= _STEM or word in numbers
        )
        claims_nothing = bool(_CLAIMS_NOTHING.search(answer, *place))
        return Signs(math.asinh(gains.mean()), math.log1p(new), bool(numbers), claims_nothing)


def _stem(word: str) -> str:
    return word.casefold()[: None if _DIGIT.search(word) else _STEM]
