"""Finds the words that decided a prediction again in the training rows."""

from collections.abc import Sequence

from whyword.records.explanation import Unit
from whyword.text.segments import Texts
from whyword.text.units import Span, words

_IN_MOST_ROWS = ".", ",", "\u3002", "\uff0c"  # so sharing them says nothing
_LEAST_SHARE = 0.15  # of the largest score in the explanation, for a word to count as deciding


def deciding(units: Sequence[Unit]) -> tuple[Unit, ...]:
    """Returns the words of an explanation that weigh most, for the target or against it."""
    least = _LEAST_SHARE * max((abs(unit.score or 0) for unit in units), default=0)
    return tuple(unit for unit in units if unit.score and abs(unit.score) >= least)


def keyed_words(texts: Texts) -> list[tuple[str, Span]]:
    """Returns each word in lower case, with its place. Without spaces, each character is a word."""
    return [
        (text[start:end].casefold(), Span(segment, start, end))
        for segment, text in enumerate(texts)
        for start, end in words(text, range(len(text)))
    ]


def scores_by_key(decided: Sequence[Unit]) -> dict[str, float | None]:
    """A word that occurs twice gets its stronger score."""
    weakest_first = sorted(decided, key=lambda unit: abs(unit.score or 0))
    scores = {key: unit.score for unit in weakest_first for key, _ in keyed_words((unit.text,))}
    return {key: score for key, score in scores.items() if key not in _IN_MOST_ROWS}
