"""The hosts, which are the rows that passages are inserted into, and the words that are common in them."""

import json
import zlib
from collections import Counter
from collections.abc import Container, Iterable
from typing import NamedTuple

import numpy as np
import regex

from whyword.diagnosis import phrases
from whyword.diagnosis.logs.rows import JudgedRows, Row
from whyword.text.segments import Segment, with_texts
from whyword.text.units import sentences

_MOST_HOSTS = 200
_COMMON = 0.2  # a word is common if more than this share of the hosts have it
_STRING = regex.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:)?', regex.DOTALL)  # of JSON, with a colon if it is a key

Input = tuple[Segment, ...]


class Place(NamedTuple):
    """Where a passage stands: in which of a row's retrieved segments, and how far in, from 0 to 1."""

    retrieved: int
    depth: float


def words_of(*texts: str) -> dict[str, None]:
    """Returns the distinct words in order, without letter case or punctuation."""
    words = (text[start:end] for text in texts for start, end in phrases.offsets(text))
    return dict.fromkeys(phrases.key(word) for word in words if any(map(str.isalnum, word)))


def prose(text: str) -> list[tuple[int, int]]:
    """Returns the sentences' offsets. Those of JSON lie inside its strings, and leave out its keys."""
    try:
        is_json = isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        is_json = False
    if not is_json:
        return list(sentences(text))
    values = (match for match in _STRING.finditer(text) if not match[2])
    return [
        (value.start(1) + start, value.start(1) + end)
        for value in values
        for start, end in sentences(with_line_breaks(value[1]))
    ]


def with_line_breaks(text: str) -> str:
    """Replaces each line break that JSON has escaped by a blank line, which is as long."""
    return text.replace("\\n", "\n\n")


def plain(text: str) -> str:
    """Returns the form in which texts are compared: without letter case, and with single spaces."""
    return " ".join(text.casefold().split())


def digest(text: str, seed: int = 0) -> int:
    return zlib.crc32(plain(text).encode(errors="replace"), seed % 2**32)


class Hosts:
    """Some rows with documents or tool results, in a random order in which repeated questions come last.

    Attributes:
        common: The words that many of these rows have in their input.
    """

    def __init__(self, rows: JudgedRows) -> None:
        digests = np.fromiter((digest(r.question, rows.seed) if r.retrieved else -1 for r in rows), np.int64)
        first = np.unique(digests, return_index=True)[1]
        order = np.r_[first, np.setdiff1d(np.arange(len(rows)), first)]
        self.rows: list[int] = order[digests[order] >= 0][:_MOST_HOSTS].tolist()
        self._questions = {at: words_of(rows[at].question).keys() for at in self.rows}
        self._answers = {at: words_of(rows[at].answer).keys() for at in self.rows}
        self.common = _common(words_of(*rows[at].example.texts).keys() for at in self.rows)

    def common_in_answers(self, apart_from: Container[int]) -> set[str]:
        return _common(words for at, words in self._answers.items() if at not in apart_from)

    def for_passage(self, text: str, holders: Container[int]) -> list[int]:
        """Returns the rows that lack the passage. Those that ask about one of its rare words come last."""
        rare = words_of(text).keys() - self.common
        lacking = (at for at in self.rows if at not in holders)
        return sorted(lacking, key=lambda at: not rare.isdisjoint(self._questions[at]))


def _common(texts: Iterable[Iterable[str]]) -> set[str]:
    counts, total = Counter[str](), 0
    for words in texts:
        counts.update(words)
        total += 1
    return {word for word, count in counts.items() if count > max(2, _COMMON * total)}


def with_passage(host: Row, passage: str, place: Place) -> Input:
    """Returns the host's input with the passage before one of its sentences, or after the last."""
    texts, segment = list(host.example.texts), host.retrieved[min(place.retrieved, len(host.retrieved) - 1)]
    text = texts[segment]
    places = prose(text)
    if (before := round(place.depth * len(places))) < len(places):
        start = places[before][0]
        texts[segment] = f"{text[:start]}{passage} {text[start:]}"
    else:
        end = places[-1][1] if places else len(text)
        texts[segment] = f"{text[:end]} {passage}{text[end:]}"
    return with_texts(host.example.segments, texts)
