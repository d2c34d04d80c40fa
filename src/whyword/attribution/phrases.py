"""Finds the phrases that score more than their words do apart, in the texts of one summary section."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex
from scipy.special import stdtr
from scipy.stats import false_discovery_control

from whyword.attribution.mean_scores import Floats, Integers, MeanScores
from whyword.attribution.scored_texts import ScoredTexts, Uses

_LONGEST = 4  # words in a phrase
_LEAST_GAIN = 0.2  # the share of a phrase's mean that its words alone must leave unexplained
_NEARLY_ALL = 0.9  # a phrase is a fragment if one longer phrase holds this share of its uses
_FALSE_DISCOVERIES = 0.05
_POOLED_FREEDOM = 4  # the degrees of freedom that the floor under a variance counts for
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
    """Returns the phrases whose gain over their words is both large and significant, without overlaps."""
    uses = texts.uses()
    if not len(uses.words):
        return []
    word_size = float(np.abs(uses.scores).mean())
    found, p_values, tried = [], [], 0
    for length, starts, phrases in _repeated(texts, uses):
        positions = starts[:, None] + np.arange(length)
        totals = uses.scores[positions].sum(axis=1)
        means = MeanScores.of(phrases, uses.texts[starts], totals, length * words.least_variance)
        order = np.argsort(phrases, kind="stable")
        edges = np.concatenate([[0], np.cumsum(np.bincount(phrases))])
        apart, apart_variance = _apart(uses, words, positions[order], edges, np.sign(means.mean))
        gain = np.sign(means.mean) * (means.mean - apart)
        error = np.sqrt(means.variance / means.texts + apart_variance)
        t = np.divide(gain, error, out=np.full(len(gain), np.inf), where=error > 0)
        frequent = means.texts >= max(2, min_count)
        tried += int(frequent.sum())
        large = gain > np.maximum(word_size, _LEAST_GAIN * np.abs(means.mean))
        for index in np.flatnonzero(frequent & large & (means.mean != 0)):
            own = starts[order[edges[index] : edges[index + 1]]]
            found.append(FoundPhrase(length, own, means, int(index), float(apart[index])))
            p_values.append(2 * stdtr(means.texts[index] - 1 + _POOLED_FREEDOM, -t[index]))
    if not found:
        return []
    adjusted = false_discovery_control(np.pad(p_values, (0, tried - len(found)), constant_values=1))
    significant = [found[index] for index in np.flatnonzero(adjusted <= _FALSE_DISCOVERIES)]
    return list(_without_overlaps(significant, uses.scores))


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


def _without_overlaps(phrases: list[FoundPhrase], scores: Floats) -> Iterator[FoundPhrase]:
    """Takes the phrases in the order of their gain over all their uses, and skips those that add nothing.

    A phrase must keep most of its uses, and half of its gain, clear of the phrases before it on its side.
    So "not bad" is taken, and "is not bad" and "is not", whose gain comes from it, are skipped.
    """
    taken = {sign: np.zeros(len(scores), dtype=bool) for sign in (1, -1)}
    for phrase in sorted(phrases, key=lambda phrase: -phrase.gain * len(phrase.starts)):
        positions = phrase.starts[:, None] + np.arange(phrase.length)
        clear = positions[~taken[phrase.sign][positions].any(axis=1)]
        if 2 * len(clear) <= len(positions):
            continue
        if phrase.sign * (scores[clear].sum(axis=1).mean() - phrase.apart) >= phrase.gain / 2:
            taken[phrase.sign][positions] = True
            yield phrase
