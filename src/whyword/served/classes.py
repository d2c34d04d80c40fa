"""Reads the probability of each class from a model's own answer, where the server cannot score them."""

import math
from collections.abc import Sequence

import regex

from whyword.served.replies import ListedToken

LEAST_PROBABILITY = 1e-12  # stands for zero, which has no logarithm
_BEFORE_A_CLASS = regex.compile(r"""^[\s*_`"'(\[\u201c]+""")


def normalised(text: str) -> str:
    """Drops the letter case, and any white space, quotation marks and Markdown at the start."""
    return _BEFORE_A_CLASS.sub("", text).casefold()


def listed_probabilities(tokens: Sequence[ListedToken], classes: Sequence[str]) -> list[float]:
    """Returns the probability that an answer begins with each class, or 0 if the listed tokens show none.

    A token counts for a class if it begins only that one. The answer's own tokens are followed for as long
    as they could still become another text, such as "neu" may become "neutral" or "neuron".
    """
    names, found = list(map(normalised, classes)), [0.0] * len(classes)
    written, so_far = "", 1.0

    def add(text: str, probability: float, may_go_on: bool) -> None:
        begun = [at for at, name in enumerate(names) if may_go_on and text and _continues(name, text)]
        whole = [at for at, name in enumerate(names) if regex.match(_as_a_word(name), text)]
        if whole or len(begun) == 1:
            found[max(whole, key=lambda at: len(names[at])) if whole else begun[0]] += probability

    for token in tokens:
        for rival, log_probability in token.rivals:
            if rival != token.text:
                add(normalised(written + rival), so_far * math.exp(min(log_probability, 0)), True)
        written, so_far = written + token.text, so_far * math.exp(min(token.log_probability, 0))
        if not any(_continues(name, normalised(written)) for name in names):
            break
    add(normalised(written), so_far, True)
    return found


def from_class_on(
    tokens: tuple[ListedToken, ...], classes: Sequence[str], named: int
) -> tuple[ListedToken, ...]:
    """Returns the tokens from where the answer names that class, as in "It is positive"."""
    for start in range(len(tokens)):
        rest = normalised("".join(token.text for token in tokens[start:]))
        if regex.match(_as_a_word(normalised(classes[named])), rest):
            return tokens[start:]
    return ()


def unlisted_bound(tokens: Sequence[ListedToken]) -> float:
    """Returns the most probability that a first token can have if the server does not list it."""
    first = next((token for token in tokens if normalised(token.text)), tokens[0])
    listed = [math.exp(min(value, 0)) for _, value in first.rivals] or [1.0]
    return max(min([*listed, 1 - sum(listed)]), LEAST_PROBABILITY)


def named_class(answer: str, classes: Sequence[str]) -> int | None:
    """Returns the position of the class with which the answer begins, or of the only one that it names."""
    names, text = list(map(normalised, classes)), normalised(answer.rpartition("</think>")[2])
    longest_first = "|".join(map(_as_a_word, sorted(names, key=len, reverse=True)))
    matches = list(regex.finditer(longest_first, text))
    if matches and (matches[0].start() == 0 or len({match[0] for match in matches}) == 1):
        is_denied = regex.search(r"(\bnot|n't|\bnon)\W+(an? )?$", text[: matches[0].start()])
        return None if is_denied else names.index(matches[0][0])
    return None


def _continues(name: str, text: str) -> bool:
    return name.startswith(text) and name != text


def _as_a_word(name: str) -> str:
    return rf"(?<![^\W\p{{Lo}}]){regex.escape(name)}(?![^\W\p{{Lo}}])"
