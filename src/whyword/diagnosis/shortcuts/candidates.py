"""Proposes the phrases that may be shortcuts, from the predictions alone, without a call to the model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from whyword.diagnosis.phrases import LEAST_ROWS, Phrases
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.shortcuts.insertion import Candidate
from whyword.diagnosis.statistics import Floats, Indices

_FEWEST, _MOST, _ROWS_FOR_ONE = 100, 400, 10
_WHATEVER_THE_LABELS = 30
_LEAST_ERRORS = 2


@dataclass(frozen=True)
class Shortlist:
    """`ranks` gives each phrase's place, from 1, by how far its rows lean towards one label."""

    candidates: list[Candidate]
    ranks: Indices


def shortlist(rows: Rows, phrases: Phrases) -> Shortlist:
    """Lists the phrases whose rows the model moves furthest towards a label, beyond their true labels.

    A row's lean towards a label is the normal score of its log-odds, so that no extreme row decides.
    """
    leaning, excess = _Best(len(phrases)), _Best(len(phrases))
    first, holders = rows.copies.first, rows.copies.merged(phrases.holders)
    labelled, predictions, sizes = rows.labelled[first], rows.predictions[first], np.diff(holders.indptr)
    counts, recurs = np.maximum(1, holders @ labelled.astype(float)), sizes >= LEAST_ROWS
    for label, truth in enumerate(rows.truth[first].T):
        lean = stats.norm.ppf((stats.rankdata(predictions.log_odds[:, label]) - 0.5) / len(first))
        leaning.offer(label, recurs * (holders @ lean) / np.sqrt(sizes))
        beyond = np.zeros(len(first))
        for alike in (truth, labelled & ~truth):
            if alike.any():
                beyond[alike] = lean[alike] - lean[alike].mean()
        misled = predictions.chosen[:, label] & labelled & ~truth
        has_errors = recurs & (holders @ misled.astype(float) >= _LEAST_ERRORS)
        excess.offer(label, has_errors * (holders @ beyond) / np.sqrt(counts))
    count = int(np.clip(len(rows) // _ROWS_FOR_ONE, _FEWEST, _MOST))
    listed = excess.first(count) + leaning.first(_WHATEVER_THE_LABELS if rows.labelled.any() else count)
    return Shortlist(list(dict.fromkeys(listed)), leaning.order().argsort() + 1)


def overlap(phrases: Phrases, one: Candidate, other: Candidate) -> bool:
    """Returns whether the two pull the same way, and the other stands in half of the one's rows or more."""
    own = phrases.rows(one.phrase)
    return one.label == other.label and 2 * np.isin(own, phrases.rows(other.phrase)).sum() >= len(own)


def varied(phrases: Phrases, ranked: Iterable[Candidate], most: int, most_alike: int) -> list[Candidate]:
    """Returns the first candidates, passing over each that overlaps with `most_alike` earlier ones."""
    taken: list[Candidate] = []
    for candidate in ranked:
        if len(taken) < most and sum(overlap(phrases, candidate, each) for each in taken) < most_alike:
            taken.append(candidate)
    return taken


class _Best:
    """Each phrase's highest score among the labels, and that label."""

    def __init__(self, count: int) -> None:
        self._scores, self._labels = np.zeros(count), np.zeros(count, dtype=np.intp)

    def offer(self, label: int, scores: Floats) -> None:
        self._labels[scores > self._scores] = label
        self._scores = np.maximum(self._scores, scores)

    def order(self) -> Indices:
        return np.argsort(-self._scores, kind="stable")

    def first(self, count: int) -> list[Candidate]:
        return [Candidate(int(p), int(self._labels[p])) for p in self.order()[:count] if self._scores[p] > 0]
