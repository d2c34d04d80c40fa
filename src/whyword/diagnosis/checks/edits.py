"""Edits that should keep a text's meaning."""

from collections.abc import Callable
from typing import NamedTuple

import regex
from numpy.random import Generator

from whyword.diagnosis.checks.word_lists import FEMININE, FIRST_NAMES, NEVER_POSSESSED
from whyword.text.deletion import in_the_case_of

_OTHER_GENDER = {**FEMININE, **{b: a for a, b in FEMININE.items()}, "his": "her", "hers": "his"}
_NAME_LISTS = {name: names for names in FIRST_NAMES for name in names}

_FINAL = regex.compile(r"(?r)(?:(?<!\.) ?(\.)|(?<=\w))(?=\s*\Z)")
_CASED = regex.compile(r"[\p{Lu}\p{Ll}]")
_SPACE = regex.compile(r" ")
_INNER_LETTERS = regex.compile(r"(?<=\p{LC})(\p{Ll})(?!\1)(\p{Ll})(?=\p{Ll})")
_NAME = regex.compile(r"(?i)\b\L<names>\b", names=list(_NAME_LISTS))
_GENDERED = regex.compile(r"(?i)\b(\L<words>)\b(?=(?:\s+(\w+))?)", words=list(_OTHER_GENDER))


class Rewrite(NamedTuple):
    """`change` rewrites a text in which `fits` finds a match. Equal random numbers give equal choices."""

    name: str
    description: str
    fits: regex.Pattern[str]
    change: Callable[[str, Generator], str]
    is_at_the_end: bool = False


def _other_case(text: str, rng: Generator) -> str:
    return text.lower() if text != text.lower() else text.upper()


def _other_ending(text: str, rng: Generator) -> str:
    return _FINAL.sub(lambda match: "" if match[1] else ".", text, count=1)


def _extra_spaces(text: str, rng: Generator) -> str:
    place = _any_match(_SPACE, text, rng).start()
    return f"{text[:place]} {text[place:]} "


def _typo(text: str, rng: Generator) -> str:
    match = _any_match(_INNER_LETTERS, text, rng)
    return text[: match.start()] + match[2] + match[1] + text[match.end() :]


def _other_names(text: str, rng: Generator) -> str:
    steps = int(rng.integers(min(map(len, FIRST_NAMES)) - 1)) + 1  # a name changes alike wherever it stands

    def other(match: regex.Match[str]) -> str:
        if (names := _NAME_LISTS.get(match[0].lower())) is None:  # a letter such as the Turkish İ
            return match[0]
        return in_the_case_of(match[0], names[(names.index(match[0].lower()) + steps) % len(names)])

    return _NAME.sub(other, text)


def _other_gender(text: str, rng: Generator) -> str:
    def other(match: regex.Match[str]) -> str:
        word, possesses = match[1].lower(), match[2] and match[2].lower() not in NEVER_POSSESSED
        by_role = {"her": "his", "his": "her"} if possesses else {"his": "hers"}
        return in_the_case_of(match[1], by_role.get(word) or _OTHER_GENDER.get(word, word))

    return _GENDERED.sub(other, text)


def _any_match(pattern: regex.Pattern[str], text: str, rng: Generator) -> regex.Match[str]:
    matches = list(pattern.finditer(text, overlapped=True))
    return matches[rng.integers(len(matches))]


EDITS = (
    Rewrite("case", "the text is put in lower case, or in capitals if it has none", _CASED, _other_case),
    Rewrite(
        "punctuation", "a final full stop is removed or added", _FINAL, _other_ending, is_at_the_end=True
    ),
    Rewrite("spacing", "one space is doubled, and another is added at the end", _SPACE, _extra_spaces),
    Rewrite("typo", "two letters inside one word trade places", _INNER_LETTERS, _typo),
    Rewrite("names", "first names are replaced by others of the same gender", _NAME, _other_names),
    Rewrite("gender", "gendered words such as he and she are swapped", _GENDERED, _other_gender),
)
