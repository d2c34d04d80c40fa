"""Finds the phrases of up to four words that recur in the data, and the rows that hold each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from sys import intern

import numpy as np
from scipy import sparse

from whyword.diagnosis.statistics import Flags, Indices
from whyword.text.segments import Texts
from whyword.text.units import Span, words

Words = tuple[str, ...]  # in the form that `key` gives

MOST_WORDS = 4
LEAST_ROWS = 3
_SENTENCE_PUNCTUATION = frozenset(".,;:!?\u3002\uff0c")
_ROWS_FOR_A_SPELLING = 25


def offsets(text: str) -> list[tuple[int, int]]:
    """Returns the words' offsets. In a script that is written without spaces, each character is a word."""
    return list(words(text, range(len(text))))


def key(word: str) -> str:
    return word.casefold().replace("\u2019", "'")


def words_of(texts: Texts) -> list[Words]:
    return [tuple(intern(key(text[start:end])) for start, end in offsets(text)) for text in texts]


def places(texts: Texts, phrase: Words) -> Iterator[Span]:
    """Yields every place of the phrase in the texts, whatever its letter case."""
    for segment, text in enumerate(texts):
        if all(map(key(text).__contains__, phrase)):
            edges = offsets(text)
            keys = tuple(key(text[start:end]) for start, end in edges)
            for first in range(len(keys)):
                if keys[first : first + len(phrase)] == phrase:
                    yield Span(segment, edges[first][0], edges[first + len(phrase) - 1][1])


class Phrases:
    """Phrases are numbered, and `holders` is a sparse matrix (phrases, rows) with a 1 where a row holds one.

    A phrase is left out if it begins or ends with a sentence's punctuation, or if it only ever occurs in the
    rows of one longer phrase.
    """

    def __init__(self, texts: Sequence[Texts]) -> None:
        self._texts = texts
        self._written: dict[int, str] = {}
        self.words_of_row = list(map(words_of, texts))
        numbers: dict[str, int] = defaultdict(count().__next__)
        by_text = list(chain.from_iterable(self.words_of_row))
        self._words = np.fromiter(map(numbers.__getitem__, chain.from_iterable(by_text)), np.intp)
        self._vocabulary = list(numbers)
        owners = np.repeat(np.arange(len(by_text)), list(map(len, by_text)))
        rows = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        is_word = np.array([any(map(str.isalnum, word)) for word in numbers], dtype=bool)[self._words]
        self.word_counts = np.bincount(rows[owners[is_word]], minlength=len(texts))  # without punctuation
        levels = list(self._levels(owners, rows))
        self.holders = sparse.vstack([matrix[kept] for matrix, _, kept in levels], format="csr")
        self._starts = np.concatenate([starts[kept] for _, starts, kept in levels])
        self._lengths = np.repeat(np.arange(len(levels)) + 1, [kept.sum() for _, _, kept in levels])

    def __len__(self) -> int:
        return len(self._starts)

    def rows(self, phrase: int) -> Indices:
        return np.asarray(self.holders.indices[self.holders.indptr[phrase] : self.holders.indptr[phrase + 1]])

    def words(self, phrase: int) -> Words:
        start = self._starts[phrase]
        return tuple(self._vocabulary[word] for word in self._words[start : start + self._lengths[phrase]])

    def written(self, phrase: int) -> str:
        """Returns the phrase as the data most often writes it."""
        if phrase not in self._written:
            self._written[phrase] = self._spellings(phrase).most_common(1)[0][0]
        return self._written[phrase]

    def _spellings(self, phrase: int) -> Counter[str]:
        spellings = Counter[str]()
        for row in self.rows(phrase)[:_ROWS_FOR_A_SPELLING]:
            segment, start, end = next(places(self._texts[row], self.words(phrase)))
            spellings[self._texts[row][segment][start:end]] += 1
        return spellings

    def _levels(self, owners: Indices, rows: Indices) -> Iterator[tuple[sparse.csr_array, Indices, Flags]]:
        """Yields for each length the phrases' holders, a place where each starts, and which to keep.

        `owners` has each word's text, and `rows` each text's row. A longer phrase grows only from one that is
        frequent enough. The flags of a length are final once the next length has been yielded.
        """
        is_mark = np.array([word in _SENTENCE_PUNCTUATION for word in self._vocabulary], dtype=bool)
        starts, shorter_at = np.arange(len(owners)), np.zeros(len(owners), dtype=np.intp)
        shorter: tuple[Indices, Flags] | None = None
        for last in range(MOST_WORDS):
            starts = starts[starts + last < len(owners)]
            starts = starts[owners[starts] == owners[starts + last]]
            codes = shorter_at[starts] * len(self._vocabulary) + self._words[starts + last]
            _, firsts, numbers = np.unique(codes, return_index=True, return_inverse=True)
            shape, first = (len(firsts), len(self._texts)), starts[firsts]
            holders = sparse.csr_array((np.ones(len(starts)), (numbers, rows[owners[starts]])), shape=shape)
            holders.data[:] = 1
            sizes = np.diff(holders.indptr)
            marks = is_mark[self._words[first[:, None] + np.arange(last + 1)]]
            kept = (sizes >= LEAST_ROWS) & (marks.all(axis=1) | ~(marks[:, 0] | marks[:, -1]))
            if shorter:
                for part in (shorter_at[first[kept]], shorter_at[first[kept] + 1]):
                    shorter[1][part[shorter[0][part] == sizes[kept]]] = False
            yield holders, first, kept
            shorter_at[starts], shorter = numbers, (sizes, kept)
            starts = starts[sizes[numbers] >= LEAST_ROWS]
