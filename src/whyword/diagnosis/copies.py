"""Finds the rows that repeat each other, wholly or nearly, so that they count once as evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count, pairwise, zip_longest
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from whyword.diagnosis.phrases import Words
from whyword.diagnosis.statistics import Flags, Indices
from whyword.methods.players import membership

# Near-copies share this much of all their words, and of their pairs of neighbouring words (Jaccard's index).
_SHARE_OF_WORDS, _SHARE_OF_PAIRS = 0.7, 0.4
# Texts are compared only if all the hashes of some band agree (MinHash; Broder 1997).
_BANDS, _HASHES_IN_A_BAND = 16, 3


class Copies:
    """Sets of rows. A row that repeats no other is a set by itself.

    Attributes:
        of_row: The number of each row's set, from 0.
        first: The first row of each set.
    """

    def __init__(self, *columns: Any) -> None:
        """Makes a set of the rows that are equal in every column."""
        numbers = np.stack([np.unique(column, return_inverse=True)[1] for column in columns], axis=1)
        _, self.first, inverse = np.unique(numbers, axis=0, return_index=True, return_inverse=True)
        self.of_row: Indices = inverse.ravel()
        self.is_first: Flags = np.isin(np.arange(len(numbers)), self.first)

    @classmethod
    def of(cls, words_of_row: Sequence[Sequence[Words]]) -> Self:
        """Rows are copies only if all of their segments are."""
        return cls(*map(_alike, zip_longest(*words_of_row, fillvalue=())))

    def split_by(self, *outcomes: Flags) -> Self:
        """Parts the rows that differ in an outcome (rows, labels). Their difference is evidence too."""
        packed = (np.packbits(each.reshape(len(self.of_row), -1), axis=1) for each in outcomes)
        return type(self)(self.of_row, *([row.tobytes() for row in each] for each in packed))

    def once(self, rows: Indices) -> Indices:
        """Returns one of the rows for each set among them."""
        return rows[np.sort(np.unique(self.of_row[rows], return_index=True)[1])]

    def merged(self, members: sparse.csr_array) -> sparse.csr_array:
        """Turns (groups, rows) into (groups, sets), with a 1 where any row of the set is in the group."""
        return (members @ membership(self.of_row[:, None].tolist(), len(self.first))).sign()


def _alike(texts: Sequence[Words]) -> Indices:
    """Gives near-copies one number. Letter case, spacing and punctuation make no difference."""
    marks = {word for word in set(chain.from_iterable(texts)) if not any(map(str.isalnum, word))}
    # A text of emoji or punctuation alone keeps those as its words.
    kept = ([word for word in text if word not in marks] or text or [""] for text in texts)
    numbers: dict[str, int] = defaultdict(count().__next__)
    distinct: dict[tuple[int, ...], int] = defaultdict(count().__next__)
    of_text = np.array([distinct[tuple(map(numbers.__getitem__, text))] for text in kept])
    # The words of a template, which most texts hold, make no two of them copies.
    holders = Counter(chain.from_iterable(map(set, distinct)))
    common = {word for word, held in holders.items() if held > max(2, len(distinct) / 2)}
    numerals = {number for word, number in numbers.items() if any(map(str.isdigit, word))}
    # But if a text adds nothing to them except numbers, they are what it says.
    said = [[*(t - common if t - common - numerals else t - numerals)] for t in map(set, distinct)]
    words = membership(said, max(chain.from_iterable(said), default=0) + 1)
    pair_numbers: dict[tuple[int, int], int] = defaultdict(count().__next__)
    pairs = membership([[*{pair_numbers[pair] for pair in pairwise(t)}] for t in distinct], len(pair_numbers))
    left, right = np.unique(np.concatenate([*_candidates(words), np.zeros((2, 0), np.intp)], axis=1), axis=1)
    near = (_shared(words, left, right) >= _SHARE_OF_WORDS) & (_shared(pairs, left, right) >= _SHARE_OF_PAIRS)
    links = sparse.coo_array((np.ones(near.sum()), (left[near], right[near])), shape=(len(distinct),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][of_text])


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
