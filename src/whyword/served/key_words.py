"""Measures how much of an answer a model gives again, where the server cannot score that answer."""

from collections.abc import Sequence

import regex

from whyword.served.replies import Place
from whyword.text.json_places import Part
from whyword.text.units import parts_of_answer, words

_LONG_WORD = regex.compile(r"\w{4}|\p{Lo}")
_STEM = 6  # letters by which words are compared, so that most endings do not matter
_WEIGHT_OF_A_NAME = 3  # or of a number, since a rewording keeps those


class KeyWords:
    """The words that carry an answer: its names, its numbers and its other words of four letters or more.

    Those that the question has do not count, because a model repeats them whatever it answers.
    """

    def __init__(self, answer: str, context: Sequence[str], question: Sequence[str]) -> None:
        self._answer, self._parts = answer, parts_of_answer(answer)
        self._context, self._question = (stems_in("\n".join(texts)) for texts in (context, question))

    def weights(self, place: Place) -> dict[str, int]:
        """Returns the weight of each key word in that part of the answer, by its stem."""
        found = {}
        for position, word in enumerate(_words_in(self._answer[slice(*place)])):
            is_a_name = _has_a_digit(word) or (position > 0 and word[0].isupper() and len(word) > 1)
            if (is_a_name or _LONG_WORD.search(word)) and _stem(word) not in self._question:
                found[_stem(word)] = _WEIGHT_OF_A_NAME if is_a_name else 1
        return found

    def share_in_context(self, place: Place) -> float:
        """A part without key words, such as "Yes.", counts as being in the context."""
        return _share(weights, self._context) if (weights := self.weights(place)) else 1.0

    def share_repeated(self, place: Place, other: str) -> float:
        """Returns how much of that part another answer has, as the mean over its sentences and arguments."""
        start, end = place
        parts = [part for part in self._parts if part.place[0] < end and start < part.place[1]]
        shares = [self._repeated(part, place, other) for part in parts or [Part(place)]]
        return sum(shares) / len(shares)

    def _repeated(self, part: Part, within: Place, other: str) -> float:
        """An argument must have the very same value. Of a sentence, only the context's key words count."""
        if part.argument:
            values = [other[slice(*place)] for place, name in parts_of_answer(other) if name == part.argument]
            return float(self._answer[slice(*part.place)] in values)
        place = max(part.place[0], within[0]), min(part.place[1], within[1])
        text, weights = self._answer[slice(*place)], self.weights(place)
        copied = {stem: weight for stem, weight in weights.items() if stem in self._context}
        counted = copied or weights or dict.fromkeys(stems_in(text), 1)
        return _share(counted, stems_in(other)) if counted else float(text.strip() in other)


def stems_in(text: str) -> set[str]:
    return set(map(_stem, _words_in(text)))


def _words_in(text: str) -> list[str]:
    """A script that is written without spaces is cut at every character."""
    found = (text[start:end] for start, end in words(text, range(len(text))))
    return [word for word in found if word[0].isalnum()]


def _stem(word: str) -> str:
    word = word.casefold()
    return word.replace(",", "") if _has_a_digit(word) else word.removesuffix("s")[:_STEM]


def _has_a_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _share(weights: dict[str, int], present: set[str]) -> float:
    return sum(weight for stem, weight in weights.items() if stem in present) / sum(weights.values())
