"""Stems words, and holds each label's keywords as stems."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import Stemmer

from whyword.errors import unknown


@dataclass(frozen=True, eq=False)
class Keywords:
    language: str
    by_label: Mapping[str, frozenset[str]]


def stems(words: Iterable[str], language: str) -> list[str]:
    """Returns each word's Snowball stem, in lower case and in Unicode's composed form (NFC)."""
    try:
        stemmer = Stemmer.Stemmer(language)
    except (KeyError, ValueError):
        raise unknown("language", language, Stemmer.algorithms()) from None
    return list(stemmer.stemWords([unicodedata.normalize("NFC", word.lower()) for word in words]))
