"""The mean scores of many words or phrases at once, with their intervals and their ranking."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class MeanScores:
    """Arrays with an entry for each term. A term is a word or a phrase, and terms are numbered from zero.

    Attributes:
        texts: How many texts contain the term.
        variance: That of its score from one text to the next.
        margin: Half the width of Student's 95% interval. A term in one text is given one degree of freedom.
        strength: The mean, discounted for its margin: mean / (1 + margin / |mean|). For a narrow interval
            this is close to the end that is nearer to zero. Unlike that end it keeps the mean's sign, so a
            strong word in few texts still ranks above a weak word in many.
    """

    def __init__(
        self, terms: Integers, texts: Integers, scores: Floats, least_variance: float | None = None
    ) -> None:
        """Averages the uses of a term within each text, and then over the texts.

        The three arrays have an entry for each use. Among thousands of rare terms some scores agree by
        chance, so no variance is taken to be below `least_variance`. Its default is the pooled variance.
        """
        width = texts.max(initial=0) + 1
        pairs, pair_of_use = np.unique(terms * width + texts, return_inverse=True)
        terms, scores = pairs // width, np.bincount(pair_of_use, scores) / np.bincount(pair_of_use)
        self.texts: Integers = np.bincount(terms)
        self.mean: Floats = np.bincount(terms, scores) / self.texts
        squares = np.bincount(terms, (scores - self.mean[terms]) ** 2)
        pooled = float(squares.sum() / max(1, (self.texts - 1).sum()))
        self.least_variance = pooled if least_variance is None else least_variance
        self.variance: Floats = np.maximum(squares / np.maximum(1, self.texts - 1), self.least_variance)
        counts, count_of_term = np.unique(self.texts, return_inverse=True)  # quantiles are slow to compute
        quantile: Floats = stdtrit(np.maximum(1, counts - 1), 0.975)[count_of_term]
        self.margin, size = quantile * np.sqrt(self.variance / self.texts), np.abs(self.mean)
        self.strength = self.mean * np.divide(
            size, size + self.margin, out=np.zeros(len(size)), where=size > 0
        )
