"""The mean scores of many words or phrases at once, with their intervals and their ranking."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class MeanScores:
    """Arrays with an entry for each term. A term is a word or a phrase, and terms are numbered from zero."""

    texts: Integers  # how many texts contain the term
    mean: Floats
    variance: Floats  # of its score from one text to the next
    least_variance: float

    @classmethod
    def of(
        cls, terms: Integers, texts: Integers, scores: Floats, least_variance: float | None = None
    ) -> Self:
        """Averages the uses of a term within each text, and then over the texts.

        The three arrays have an entry for each use. Among thousands of rare terms some scores agree by
        chance, so no variance is taken to be below `least_variance`. Its default is the pooled variance.
        """
        width = texts.max(initial=0) + 1
        pairs, pair_of_use = np.unique(terms * width + texts, return_inverse=True)
        terms, scores = pairs // width, np.bincount(pair_of_use, scores) / np.bincount(pair_of_use)
        counts = np.bincount(terms)
        mean = np.bincount(terms, scores) / counts
        squares = np.bincount(terms, (scores - mean[terms]) ** 2)
        if least_variance is None:
            least_variance = float(squares.sum() / max(1, (counts - 1).sum()))
        variance = np.maximum(squares / np.maximum(1, counts - 1), least_variance)
        return cls(counts, mean, variance, least_variance)

    @cached_property
    def margin(self) -> Floats:
        """Half the width of Student's 95% interval. A term in one text is given one degree of freedom."""
        counts, count_of_term = np.unique(self.texts, return_inverse=True)  # quantiles are slow to compute
        quantile: Floats = stdtrit(np.maximum(1, counts - 1), 0.975)[count_of_term]
        return quantile * np.sqrt(self.variance / self.texts)

    @cached_property
    def strength(self) -> Floats:
        """The mean, discounted for its margin: mean / (1 + margin / |mean|).

        For a narrow interval this is close to the end that is nearer to zero. Unlike that end it keeps
        the mean's sign, so a strong word in few texts still ranks above a weak word in many.
        """
        size = np.abs(self.mean)
        return self.mean * np.divide(size, size + self.margin, out=np.zeros(len(size)), where=size > 0)
