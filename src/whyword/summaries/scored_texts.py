"""Holds the scored words of many texts in flat arrays, and quotes them."""

import unicodedata
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from whyword.records.explanation import Explanation, Unit
from whyword.records.word_summary import Quote
from whyword.summaries.mean_scores import Flags, Floats, Integers

_EXAMPLES = 3
_CONTEXT = 70  # characters on each side of a quoted word


class Uses(NamedTuple):
    """Arrays with an entry for each use of a word, in the order of the texts."""

    words: Integers  # the word's number in the vocabulary
    texts: Integers
    scores: Floats
    joined: Flags  # whether it directly follows the use before it, on the same line

    @property
    def average_size(self) -> float:
        """The mean absolute score of a word."""
        return float(np.abs(self.scores).sum() / max(1, len(self.scores)))


class ScoredTexts:
    """Collects texts with their scores. It keeps each text, and 37 bytes for each of its words."""

    def __init__(self) -> None:
        self.count = 0
        self.vocabulary: dict[str, int] = {}
        self._sources: list[tuple[str, str, str]] = []  # each segment's id, text and name
        self._words, self._texts = array("q"), array("q")
        self._scores, self._joined = array("d"), array("b")
        self._places = array("i")  # for each use: its source, its start and its end

    def add(self, explanation: Explanation, units: Iterable[Unit]) -> None:
        """Adds some of an explanation's units as one text. Those without a score are left out."""
        segment, end, text = None, 0, ""
        for unit in units:
            if unit.score is None:
                continue
            between = text[end : unit.start]
            adjacent = unit.segment == segment and unit.start >= end and not between.strip()
            if unit.segment != segment:
                segment, text = unit.segment, explanation.texts[unit.segment]
                id_ = "" if explanation.id is None else str(explanation.id)
                self._sources.append((id_, text, explanation.segment_name(segment)))
            end = unit.end
            self._words.append(self.vocabulary.setdefault(_folded(unit.text), len(self.vocabulary)))
            self._texts.append(self.count)
            self._scores.append(unit.score)
            self._joined.append(adjacent and "\n" not in between)
            self._places.extend((len(self._sources) - 1, unit.start, unit.end))
        self.count += 1

    def uses(self) -> Uses:
        words, texts, scores = (np.asarray(column) for column in (self._words, self._texts, self._scores))
        return Uses(words, texts, scores, np.asarray(self._joined, dtype=bool))

    def spelling(self, start: int, length: int) -> str:
        """Returns the phrase of `length` words that begins at this use, in lower case."""
        return " ".join(_folded(self._quote(start, length, 0).word).split())

    def quotes(self, starts: Integers, length: int, sign: int) -> list[Quote]:
        """Quotes the strongest of these uses of a word or a phrase, each from a different text."""
        totals = np.asarray(self._scores)[starts[:, None] + np.arange(length)].sum(axis=1)
        chosen: dict[int, Quote] = {}
        for index in np.argsort(-sign * totals, kind="stable"):
            start = int(starts[index])
            chosen.setdefault(self._texts[start], self._quote(start, length, float(totals[index])))
            if len(chosen) == _EXAMPLES:
                break
        return list(chosen.values())

    def _quote(self, use: int, length: int, score: float) -> Quote:
        source, start, *_, end = self._places[3 * use : 3 * (use + length)]
        id_, text, name = self._sources[source]
        before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        if start > _CONTEXT:
            before = "\u2026" + before[before.find(" ") + 1 :]
        if end + _CONTEXT < len(text):
            after = (after.rpartition(" ")[0] or after) + "\u2026"
        return Quote(score, id_, before, text[start:end], after, name)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())
