"""Finds shortcuts: phrases that pull the model harder than the true labels of their rows can justify.

A shortlist is screened on a few hosts, and the best of it is measured on fresh ones. A phrase is a shortcut
if it overrides predictions, if too few of its rows have its label for so strong a pull, and if removing it
repairs errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import stats

from whyword.diagnosis.model import Model
from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.shortcuts.candidates import overlap, shortlist, varied
from whyword.diagnosis.shortcuts.insertion import Candidate, Inserter, Trial, trials
from whyword.diagnosis.shortcuts.removal import Removal, removals
from whyword.diagnosis.statistics import Indices
from whyword.evaluation.intervals import ALPHA

LEAST_HOSTS = 5

_SCREENING_HOSTS, _HOSTS = 8, 100
_LEAST_SCREENED = 0.25
_MEASURED_SUSPECTS, _MEASURED_STRONG = 15, 10
_ALIKE_SUSPECTS, _ALIKE_STRONG = 5, 2  # how many of those may stand in the same rows
_LEAST_PULL = 0.3  # the share of hosts that a phrase overrides, beyond the share that random phrases do
_MOST_AGREEMENT = 0.95  # labels are noisy, so even the best evidence is not expected to agree more often
_SPARE_BREAKS = 2  # in a few rows, removing a real shortcut may break more than it repairs by chance
_NEARLY_AS_STRONG = 0.1


@dataclass(frozen=True)
class Pull:
    """A phrase that overrides predictions. `control` is the share that random phrases override."""

    candidate: Candidate
    trial: Trial
    control: float
    p_value: float
    removal: Removal | None = None


@dataclass(frozen=True)
class Found:
    """Both lists have the strongest first. `tested` phrases were inserted, and `unhosted` could not be."""

    shortcuts: list[Pull] = field(default_factory=list)
    strong: list[Pull] = field(default_factory=list)
    tested: int = 0
    unhosted: int = 0


def find(rows: Rows, phrases: Phrases, model: Model, seed: int) -> Found:
    listed, inserter = shortlist(rows, phrases), Inserter(rows, phrases, model.read, seed)
    plans, fresh = [], {}
    for candidate in listed.candidates:
        hosts = inserter.hosts(candidate)[: _SCREENING_HOSTS + _HOSTS].copy()
        first, rest = np.split(hosts, [min(_SCREENING_HOSTS, len(hosts) // 2)])
        if len(rest) >= LEAST_HOSTS:
            plans.append((candidate.label, first, inserter.texts(candidate.phrase, first)))
            fresh[candidate] = rest
    screened = dict(zip(fresh, trials(model, "Trying phrases", plans), strict=True))

    chosen = _promising(rows, phrases, screened, listed.ranks)
    plans = [(c.label, fresh[c], inserter.texts(c.phrase, fresh[c])) for c in chosen]
    plans += [(n, own, inserter.control(own)) for n, own in {c.label: fresh[c] for c in chosen}.items()]
    measured = trials(model, "Inserting phrases", plans)
    controls = {trial.label: trial.overrides for trial in measured[len(chosen) :]}
    pulls = [
        Pull(c, trial, controls[c.label], _p_value(rows, phrases, c, trial.overrides))
        for c, trial in zip(chosen, measured, strict=False)
        if trial.count >= LEAST_HOSTS and trial.overrides - controls[c.label] >= _LEAST_PULL
    ]

    # The phrases share the level in proportion to 1 / rank, and the ranks owe nothing to the true labels.
    level = ALPHA / max(1.0, float((1 / listed.ranks).sum()))
    unjustified = [pull for pull in pulls if pull.p_value <= level / listed.ranks[pull.candidate.phrase]]
    results = removals(rows, phrases, model, [pull.candidate for pull in unjustified], seed)
    harmful = [
        replace(pull, removal=removal)
        for pull, removal in zip(unjustified, results, strict=True)
        if _does_harm(rows, removal)
    ]
    shortcuts = _distinct(phrases, harmful, [])
    strong = _distinct(phrases, pulls, shortcuts)[:_MEASURED_STRONG]
    return Found(shortcuts, strong, len(fresh), len(listed.candidates) - len(fresh))


def _does_harm(rows: Rows, removal: Removal) -> bool:
    repairs, breaks = (len(rows.copies.once(removal.rows[own])) for own in (removal.repaired, removal.broke))
    return repairs > 0 and breaks <= repairs + _SPARE_BREAKS


def _promising(
    rows: Rows, phrases: Phrases, screened: dict[Candidate, Trial], ranks: Indices
) -> list[Candidate]:
    """Returns the candidates that look least justified after the screening, and those that look strongest."""
    passed = {c: trial.overrides for c, trial in screened.items() if trial.overrides >= _LEAST_SCREENED}
    p_values = {c: _p_value(rows, phrases, c, overrides) for c, overrides in passed.items()}
    suspect = sorted((c for c in passed if p_values[c] < ALPHA), key=p_values.__getitem__)
    strong = sorted(passed, key=lambda c: (-passed[c], ranks[c.phrase]))
    chosen = varied(phrases, suspect, _MEASURED_SUSPECTS, _ALIKE_SUSPECTS)
    return list(dict.fromkeys(chosen + varied(phrases, strong, _MEASURED_STRONG, _ALIKE_STRONG)))


def _p_value(rows: Rows, phrases: Phrases, candidate: Candidate, overrides: float) -> float:
    """Returns the chance that so few of the phrase's rows have its label, if the pull were justified.

    A phrase that really turned that share of texts would raise the label's rate in its rows by as much.
    """
    holders = rows.copies.once(phrases.rows(candidate.phrase))
    agreeing = rows.truth[holders[rows.labelled[holders]], candidate.label]
    if not agreeing.size:
        return 1.0
    base = rows.truth[rows.labelled & rows.copies.is_first, candidate.label].mean()
    expected = min(base + (1 - base) * overrides, _MOST_AGREEMENT)
    return float(stats.binom.cdf(agreeing.sum(), agreeing.size, expected))


def _distinct(phrases: Phrases, pulls: Sequence[Pull], reported: Sequence[Pull]) -> list[Pull]:
    """Keeps one of the phrases that stand in the same rows, and sorts them by their pull."""

    def is_outdone(pull: Pull, other: Pull) -> bool:
        """Of two about as strong, the longer wins if they share most rows, and else the more general one."""
        if other.trial.overrides < pull.trial.overrides - _NEARLY_AS_STRONG:
            return False
        own, others = pull.candidate, other.candidate
        is_longer = len(phrases.words(others.phrase)) > len(phrases.words(own.phrase))
        return overlap(phrases, own, others) and (is_longer or not overlap(phrases, others, own))

    def is_alike(one: Pull, other: Pull) -> bool:
        return overlap(phrases, one.candidate, other.candidate) or (
            overlap(phrases, other.candidate, one.candidate)
            and not set(phrases.words(one.candidate.phrase)).isdisjoint(phrases.words(other.candidate.phrase))
        )

    def precedence(pull: Pull) -> tuple[bool, float, float]:
        return any(is_outdone(pull, other) for other in pulls), pull.p_value, -pull.trial.overrides

    kept: list[Pull] = []
    for pull in sorted(pulls, key=precedence):
        if not any(is_alike(pull, each) for each in (*reported, *kept)):
            kept.append(pull)
    return sorted(kept, key=lambda pull: (pull.control - pull.trial.overrides, pull.p_value))
