"""Proposes the phrases that may be shortcuts, from the predictions alone, without a call to the model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import stats

from whyword.diagnosis.phrases import LEAST_ROWS, Phrases
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import Indices, ranked

_FEWEST, _MOST, _ROWS_FOR_ONE = 100, 400, 10
_WHATEVER_THE_LABELS = 30
_LEAST_ERRORS = 2


class Candidate(NamedTuple):
    """A phrase, and the label that it may pull towards."""

    phrase: int
    label: int


def shortlist(rows: AuditedRows) -> tuple[list[Candidate], Indices]:
    """Lists the phrases whose rows the model moves furthest towards a label, beyond their true labels.

    A row's lean towards a label is the normal score of its log-odds, so that no extreme row decides.
    Also returns each phrase's rank, from 1, by how far its rows lean towards one label.
    """
    first, holders = rows.copies.first, rows.copies.merged(rows.phrases.holders)
    labelled, predictions, sizes = rows.labelled[first], rows.predictions[first], np.diff(holders.indptr)
    counts, recurs = np.maximum(1, holders @ labelled.astype(float)), sizes >= LEAST_ROWS
    # Each phrase's highest score among the labels, and that label: for its excess, and for its plain lean.
    best, labels = np.zeros((2, len(sizes))), np.zeros((2, len(sizes)), dtype=np.intp)
    for label, truth in enumerate(rows.truth[first].T):
        lean = stats.norm.ppf((stats.rankdata(predictions.log_odds[:, label]) - 0.5) / len(first))
        beyond = np.zeros(len(first))
        for alike in filter(np.any, (truth, labelled & ~truth)):
            beyond[alike] = lean[alike] - lean[alike].mean()
        misled = predictions.chosen[:, label] & labelled & ~truth
        has_errors = holders @ misled.astype(float) >= _LEAST_ERRORS
        excess = has_errors * (holders @ beyond) / np.sqrt(counts)
        scores = recurs * np.stack([excess, holders @ lean / np.sqrt(sizes)])
        best, labels = np.maximum(best, scores), np.where(scores > best, label, labels)
    count = int(np.clip(len(rows) // _ROWS_FOR_ONE, _FEWEST, _MOST))
    listed = [
        Candidate(int(phrase), int(labels[kind, phrase]))
        for kind, most in enumerate([count, _WHATEVER_THE_LABELS if rows.labelled.any() else count])
        for phrase in ranked(np.flatnonzero(best[kind]), best[kind])[:most]
    ]
    return list(dict.fromkeys(listed)), stats.rankdata(-best[1], "ordinal")


def overlap(phrases: Phrases, one: Candidate, other: Candidate) -> bool:
    """Returns whether the two pull the same way, and the other stands in half of the one's rows or more."""
    holders = phrases.rows(one.phrase)
    return one.label == other.label and 2 * np.isin(holders, phrases.rows(other.phrase)).sum() >= len(holders)


def varied(phrases: Phrases, ordered: Iterable[Candidate], most: int, most_alike: int) -> list[Candidate]:
    """Returns the first candidates, passing over each that overlaps with `most_alike` earlier ones."""
    taken: list[Candidate] = []
    for candidate in ordered:
        if len(taken) < most and sum(overlap(phrases, candidate, each) for each in taken) < most_alike:
            taken.append(candidate)
    return taken
