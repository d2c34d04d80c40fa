"""Finds the phrases that score more than their words do apart, in the texts of one summary section."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex
from scipy.special import ndtri

from whyword.summaries.mean_scores import Floats, Integers, MeanScores
from whyword.summaries.scored_texts import ScoredTexts, Uses

_LONGEST = 4  # words in a phrase
_LEAST_GAIN = 0.2  # the share of a phrase's mean that its words alone must leave unexplained
_NEARLY_ALL = 0.9  # a phrase is a fragment if one longer phrase holds this share of its uses
_FEWEST_TEXTS = 3  # two may be one text and its copy
_BY_CHANCE = 0.1  # how many phrases of one length may be expected to pass the bar for a steady gain by chance
_FEWEST_TRIED = 100  # fewer phrases are held to the same bar as this many, which is 3.1 standard errors
_WORD = regex.compile(r"[\p{L}\p{N}](?:\S*[\p{L}\p{N}\p{M}])?|\p{M}+")
_SYMBOL = regex.compile(r"[^\s\p{Terminal_Punctuation}]")  # may stand inside a phrase, as in "10/10"


@dataclass(frozen=True)
class FoundPhrase:
    """A phrase of `length` words, which is the entry `index` of `means`."""

    length: int
    starts: Integers  # the first word of each of its uses
    means: MeanScores
    index: int
    apart: float

    @property
    def sign(self) -> int:
        return 1 if self.means.mean[self.index] > 0 else -1

    @property
    def gain(self) -> float:
        """How much further from zero it scores than its words do apart."""
        return self.sign * float(self.means.mean[self.index] - self.apart)


def find_phrases(texts: ScoredTexts, words: MeanScores, min_count: int) -> list[FoundPhrase]:
    """Returns the phrases whose gain over their words is large and steady, without overlapping fragments."""
    uses = texts.uses()
    if not len(uses.words):
        return []
    found, average_size = [], uses.average_size
    for length, starts, phrases in _repeated(texts, uses):
        positions = starts[:, None] + np.arange(length)
        totals = uses.scores[positions].sum(axis=1)
        means = MeanScores(phrases, uses.texts[starts], totals, length * words.least_variance)
        order = np.argsort(phrases, kind="stable")
        edges = np.concatenate([[0], np.cumsum(np.bincount(phrases))])
        apart, apart_variance = _apart(uses, words, positions[order], edges, np.sign(means.mean))
        gain = np.sign(means.mean) * (means.mean - apart)
        large = gain > np.maximum(average_size, _LEAST_GAIN * np.abs(means.mean))
        tried = means.texts >= max(_FEWEST_TEXTS, min_count)
        bar = -ndtri(_BY_CHANCE / max(_FEWEST_TRIED, tried.sum()))
        steady = gain > bar * np.sqrt(means.variance / means.texts + apart_variance)
        for index in np.flatnonzero(tried & large & steady):
            places = starts[order[edges[index] : edges[index + 1]]]
            found.append(FoundPhrase(length, places, means, int(index), float(apart[index])))
    return list(_without_echoes(found, uses))


def _repeated(texts: ScoredTexts, uses: Uses) -> Iterator[tuple[int, Integers, Integers]]:
    """Yields each length, with where each use of a phrase of that length starts and the phrase's number.

    It leaves out a phrase that is used once, and one that is a fragment of a longer phrase.
    """
    is_word = np.array([bool(_WORD.fullmatch(word)) for word in texts.vocabulary])[uses.words]
    is_symbol = np.array([bool(_SYMBOL.fullmatch(word)) for word in texts.vocabulary])[uses.words]
    continues = np.append(uses.joined & (is_word | is_symbol), False)
    starts = np.flatnonzero(is_word)
    phrases, levels = uses.words[starts], []
    for length in range(2, _LONGEST + 1):
        fits = continues[starts + length - 1]
        starts = starts[fits]
        keys = phrases[fits] * len(texts.vocabulary) + uses.words[starts + length - 1]
        _, phrases, counts = np.unique(keys, return_inverse=True, return_counts=True)
        repeated = counts[phrases] > 1
        starts, phrases = starts[repeated], phrases[repeated]
        whole = is_word[starts + length - 1]
        levels.append((length, starts[whole], phrases[whole], counts[phrases[whole]]))
    for shorter, (length, starts, phrases, counts) in enumerate(levels):
        # At each start, the number of uses of the commonest longer phrase that holds the phrase there.
        around = np.zeros(len(uses.words), dtype=np.int64)
        for longer, its_starts, _, its_counts in levels[shorter + 1 :]:
            for offset in range(longer - length + 1):
                np.maximum.at(around, its_starts + offset, its_counts)
        kept = ~np.isin(phrases, phrases[around[starts] >= _NEARLY_ALL * counts])
        if kept.any():
            yield length, starts[kept], np.unique(phrases[kept], return_inverse=True)[1]


def _apart(
    uses: Uses, words: MeanScores, positions: Integers, edges: Integers, signs: Floats
) -> tuple[Floats, Floats]:
    """Returns what each phrase's words score without the phrase, and the variance of that estimate.

    `positions` has a row for each use of a phrase, and the rows of one phrase lie between two `edges`.
    Each word counts with its mean elsewhere. Words that occur mostly in this phrase have no such mean
    to rely on, and only the strongest of them counts: that the others come with it is the phrase's news.
    """
    members = uses.words[positions[edges[:-1]]]
    count_inside, sum_inside = np.diff(edges)[:, None], np.add.reduceat(uses.scores[positions], edges[:-1])
    count_outside = np.bincount(uses.words)[members] - count_inside
    sum_outside = np.bincount(uses.words, uses.scores)[members] - sum_inside
    free = count_outside >= count_inside
    weight = free / np.maximum(1, count_outside)
    strongest = (~free * signs[:, None] * sum_inside / count_inside).max(axis=1).clip(min=0)
    apart = (weight * sum_outside).sum(axis=1) + signs * strongest
    return apart, (weight * words.variance[members]).sum(axis=1)


def _without_echoes(phrases: list[FoundPhrase], uses: Uses) -> Iterator[FoundPhrase]:
    """Takes the phrases in the order of their gain over all their uses, and skips those that echo another.

    Once "not bad" is taken, "is not bad" is skipped, because most of its uses overlap it. "A bad" is
    skipped too if it stood out only because the uses in "not bad" had raised the mean of "bad". So a phrase
    must keep half of its gain without the uses that are taken.
    """
    taken = np.zeros(len(uses.words), dtype=np.int8)  # the sign of the phrase that holds each use
    counts, sums = np.bincount(uses.words), np.bincount(uses.words, uses.scores)  # of the uses not taken
    means = sums / counts
    for phrase in sorted(phrases, key=lambda phrase: -phrase.gain * len(phrase.starts)):
        positions = phrase.starts[:, None] + np.arange(phrase.length)
        clear = positions[(taken[positions] != phrase.sign).all(axis=1)]
        if 2 * len(clear) <= len(positions):
            continue
        shift = sum(sums[word] / counts[word] - means[word] for word in uses.words[clear[0]] if counts[word])
        if phrase.sign * (uses.scores[clear].sum(axis=1).mean() - phrase.apart - shift) >= phrase.gain / 2:
            new = np.unique(positions[taken[positions] == 0])
            np.subtract.at(counts, uses.words[new], 1)
            np.subtract.at(sums, uses.words[new], uses.scores[new])
            taken[positions] = phrase.sign
            yield phrase
