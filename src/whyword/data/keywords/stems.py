"""Stems words, and holds each label's keywords as stems."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import Stemmer

from whyword.data.spellings import label_key
from whyword.errors import unknown


@dataclass(frozen=True, eq=False)
class Keywords:
    language: str
    by_label: Mapping[str, frozenset[str]]

    def of(self, label: str) -> frozenset[str] | None:
        """Returns the keywords of a label, or else of another spelling of it."""
        return self.by_label.get(label, self._by_key.get(label_key(label)))

    @cached_property
    def _by_key(self) -> dict[str, frozenset[str]]:
        return {label_key(label): keywords for label, keywords in self.by_label.items()}


def stems(words: Iterable[str], language: str) -> list[str]:
    """Returns each word's Snowball stem, in lower case and in Unicode's composed form (NFC)."""
    try:
        stemmer = Stemmer.Stemmer(language)
    except (KeyError, ValueError):
        raise unknown("language", language, Stemmer.algorithms()) from None
    return list(stemmer.stemWords([unicodedata.normalize("NFC", word.lower()) for word in words]))
