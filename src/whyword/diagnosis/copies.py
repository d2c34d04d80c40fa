"""Finds the rows that repeat each other, wholly or nearly, so that they count once as evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from whyword.data.example import Example
from whyword.diagnosis.phrases import key, offsets
from whyword.diagnosis.statistics import Flags, Indices

# Near-copies share this much of all their words, and of their pairs of neighbouring words (Jaccard's index).
_SHARE_OF_WORDS, _SHARE_OF_PAIRS = 0.7, 0.4
# Texts are compared only if all the hashes of some band agree (MinHash; Broder 1997).
_BANDS, _HASHES_IN_A_BAND = 16, 3


@dataclass(frozen=True)
class Copies:
    """`of_row` numbers the sets of copies from 0. A row that repeats no other is a set by itself."""

    of_row: Indices

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        """Pairs are copies only if both of their texts are."""
        texts = [e.text for e in examples], [e.text_pair or "" for e in examples]
        return cls(_numbered(np.stack([_alike(each) for each in texts], axis=1)))

    def split_by(self, *outcomes: Flags) -> Self:
        """Parts the rows that differ in an outcome (rows, labels). Their difference is evidence too."""
        packed = (np.packbits(each.reshape(len(self.of_row), -1), axis=1) for each in outcomes)
        own = [_numbered(np.array([row.tobytes() for row in each])) for each in packed]
        return type(self)(_numbered(np.stack([self.of_row, *own], axis=1)))

    @cached_property
    def first(self) -> Indices:
        """The first row of each set."""
        return np.unique(self.of_row, return_index=True)[1]

    @cached_property
    def is_first(self) -> Flags:
        return np.isin(np.arange(len(self.of_row)), self.first)

    def once(self, rows: Indices) -> Indices:
        """Returns one of the rows for each set among them."""
        return rows[np.sort(np.unique(self.of_row[rows], return_index=True)[1])]

    def merged(self, members: sparse.csr_array) -> sparse.csr_array:
        """Turns (groups, rows) into (groups, sets), with a 1 where any row of the set is in the group."""
        rows = np.arange(len(self.of_row))
        sets = sparse.csr_array((np.ones(len(rows)), (rows, self.of_row)), shape=(len(rows), len(self.first)))
        return (members @ sets).sign()


def _alike(texts: Sequence[str]) -> Indices:
    """Gives near-copies one number. Letter case, spacing and punctuation make no difference."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    distinct: dict[tuple[int, ...], int] = defaultdict(count().__next__)
    of_text = np.array([distinct[tuple(numbers[word] for word in _words(text))] for text in texts])
    # The words of a template, which most texts hold, make no two of them copies.
    holders = Counter(word for words in distinct for word in set(words))
    common = {word for word, held in holders.items() if held > max(2, len(distinct) / 2)}
    numerals = {number for word, number in numbers.items() if any(map(str.isdigit, word))}
    # But if a text adds nothing to them except numbers, they are what it says.
    words = _holding(
        [set(own) - common if set(own) - common - numerals else set(own) - numerals for own in distinct]
    )
    pair_numbers: dict[tuple[int, int], int] = defaultdict(count().__next__)
    pairs = _holding([{pair_numbers[pair] for pair in pairwise(own)} for own in distinct])
    left, right = np.unique(np.concatenate([*_candidates(words), np.zeros((2, 0), np.intp)], axis=1), axis=1)
    near = (_shared(words, left, right) >= _SHARE_OF_WORDS) & (_shared(pairs, left, right) >= _SHARE_OF_PAIRS)
    links = sparse.coo_array((np.ones(near.sum()), (left[near], right[near])), shape=(len(distinct),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][of_text])


def _words(text: str) -> list[str]:
    """A text of emoji or punctuation alone keeps those as its words."""
    every = [key(text[start:end]) for start, end in offsets(text)]
    return [word for word in every if any(map(str.isalnum, word))] or every or [""]


def _holding(items: Sequence[set[int]]) -> sparse.csr_array:
    """Returns (texts, items), with a 1 where a text holds an item."""
    flat = np.fromiter(chain.from_iterable(items), dtype=np.intp)
    starts = np.cumsum([0, *map(len, items)])
    return sparse.csr_array((np.ones(len(flat)), flat, starts), shape=(len(items), flat.max(initial=0) + 1))


def _candidates(words: sparse.csr_array) -> Iterator[Indices]:
    """Yields (2, pairs) for each band: each text, with the one before it that has the same hashes."""
    rng, filled = np.random.default_rng(0), np.flatnonzero(np.diff(words.indptr))
    for _ in range(_BANDS if len(filled) else 0):
        hashes = rng.integers(2**60, size=(words.shape[1], _HASHES_IN_A_BAND))
        band = np.minimum.reduceat(hashes[words.indices], words.indptr[filled]).sum(axis=1)
        order = np.lexsort((rng.random(len(band)), band))
        yield filled[np.stack([order[:-1], order[1:]])[:, band[order[:-1]] == band[order[1:]]]]


def _shared(holding: sparse.csr_array, left: Indices, right: Indices) -> Any:
    both, sizes = holding[left].multiply(holding[right]).sum(axis=1), holding.sum(axis=1)
    return both / np.maximum(1, sizes[left] + sizes[right] - both)


def _numbered(values: Any) -> Indices:
    """Gives equal rows one number, counting from 0."""
    return np.asarray(np.unique(values, axis=0, return_inverse=True)[1]).ravel()
