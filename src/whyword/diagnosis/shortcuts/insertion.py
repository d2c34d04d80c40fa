"""Inserts phrases into texts that the model predicts otherwise, to measure how hard each one pulls."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whyword.diagnosis.model import Model, Read, Texts
from whyword.diagnosis.phrases import Phrases, offsets, places
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.statistics import Flags, Indices, drawn, generator

_ROWS_FOR_PLACES = 8
_WORDS_FROM_A_CUT = 16  # a phrase pushes about as many tokens out, and must not be among them


class Candidate(NamedTuple):
    """A phrase, and the label that it may pull towards."""

    phrase: int
    label: int


class Place(NamedTuple):
    """Where a phrase stands: after `words` words of the text or of its pair, or for None at the end."""

    segment: int
    words: int | None


@dataclass(frozen=True)
class Trial:
    """The `texts` that the `hosts` became with a phrase in them, and the model's predictions for those."""

    label: int
    hosts: Indices
    texts: list[Texts]
    after: Predictions

    @property
    def overridden(self) -> Flags:
        return self.after.chosen[:, self.label]

    @property
    def count(self) -> int:
        return int(self.after.answered.sum())

    @property
    def overrides(self) -> float:
        return int(self.overridden.sum()) / max(1, self.count)


def inserted(texts: Texts, phrase: str, place: Place, read: Read | None = None) -> Texts:
    """Puts the phrase between two words. A text that is too short for the place gets it at its end.

    In a text that is truncated, it goes to the nearest place that the model reads.
    """
    segment = place.segment if texts[1] else 0
    text = texts[segment] or ""
    starts = _starts(text)
    words = len(starts) if place.words is None else min(place.words, len(starts))
    if read is not None:
        first, last = (bisect_left(starts, edge) for edge in read[segment])
        room = min(_WORDS_FROM_A_CUT, (last - first) // 2)
        words = min(max(words, first and first + room), last - room if last < len(starts) else last)
    if words == len(starts):
        text = f"{text.rstrip()} {phrase}"
    else:
        text = f"{text[: starts[words]]}{phrase} {text[starts[words] :]}"
    return (texts[0], text) if segment else (text, texts[1])


def _starts(text: str) -> list[int]:
    """Returns the offsets of the words that follow a space. In a text without spaces, of all words."""
    starts = [start for start, _ in offsets(text)]
    return starts[:1] + ([start for start in starts[1:] if text[start - 1].isspace()] or starts[1:])


class Inserter:
    """A host is a row that lacks both the phrase and, by the model's prediction, the label."""

    def __init__(self, rows: Rows, phrases: Phrases, read: Mapping[Texts, Read], seed: int) -> None:
        self._rows, self._phrases, self._read, self._seed = rows, phrases, read, seed
        order = generator(seed, "hosts").permutation(len(rows))
        self._order = order[np.argsort(~rows.copies.is_first[order], kind="stable")]

    def hosts(self, candidate: Candidate) -> Indices:
        """Returns the candidate's hosts, in a random order that all candidates share. Copies come last."""
        fits = ~self._rows.predictions.chosen[:, candidate.label]
        fits[self._phrases.rows(candidate.phrase)] = False
        return self._order[fits[self._order]]

    def texts(self, phrase: int, hosts: Indices) -> list[Texts]:
        """Inserts the phrase at places like those where the data has it, since a model may heed the place."""
        holders = drawn(generator(self._seed, "places"), self._phrases.rows(phrase), _ROWS_FOR_PLACES)
        own = [self._place(phrase, row) for row in holders[: len(hosts)]]
        written = self._phrases.written(phrase)
        texts = map(self._rows.texts, hosts)
        return [inserted(t, written, own[i % len(own)], self._read.get(t)) for i, t in enumerate(texts)]

    def control(self, hosts: Indices) -> list[Texts]:
        """Inserts another phrase of the data, drawn at random, into each host."""
        phrases = generator(self._seed, "control").integers(len(self._phrases), size=len(hosts))
        return [self.texts(phrase, hosts[i : i + 1])[0] for i, phrase in enumerate(phrases.tolist())]

    def _place(self, phrase: int, row: int) -> Place:
        segment, start, end = next(places(self._rows.examples[row], self._phrases.words(phrase)))
        text = self._rows.texts(row)[segment] or ""
        if not any(map(str.isalnum, text[end:])):
            return Place(segment, None)
        return Place(segment, sum(each < start for each in _starts(text)))


def trials(model: Model, stage: str, plans: Sequence[tuple[int, Indices, list[Texts]]]) -> list[Trial]:
    """Predicts the texts of each (label, hosts, texts) in shared batches."""
    afters = model.predict_each(stage, [texts for _, _, texts in plans])
    return [Trial(*plan, after) for plan, after in zip(plans, afters, strict=True)]
