"""Finds shortcuts: phrases that pull the model harder than the true labels of their rows can justify.

A shortlist is screened on a few hosts, and the best of it is measured on fresh ones. A phrase is a shortcut
if it overrides predictions, if too few of its rows have its label for so strong a pull, and if removing it
repairs errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.predictions import Trial
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.shortcuts.candidates import Candidate, overlap, shortlist, varied
from whyword.diagnosis.shortcuts.interventions import insertions, random_insertions, removals
from whyword.diagnosis.statistics import Flags, Indices, generator
from whyword.evaluation.intervals import ALPHA

_LEAST_HOSTS, _SCREENING_HOSTS, _HOSTS = 5, 8, 100
_LEAST_SCREENED = 0.25
_MEASURED_SUSPECTS, _MEASURED_STRONG = 15, 10
_ALIKE_SUSPECTS, _ALIKE_STRONG = 5, 2  # how many of those may stand in the same rows
_LEAST_PULL = 0.3  # the share of hosts that a phrase overrides, beyond the share that random phrases do
_MOST_AGREEMENT = 0.95  # labels are noisy, so even the best evidence is not expected to agree more often
_SPARE_BREAKS = 2  # in a few rows, removing a real shortcut may break more than it repairs by chance
_NEARLY_AS_STRONG = 0.1


@dataclass
class Pull:
    """A phrase that `overrides` a share of predictions. `control` is the share that random phrases do.

    It has a `removal` if that showed it to do harm.
    """

    candidate: Candidate
    insertion: Trial
    overrides: float
    control: float
    p_value: float
    removal: Trial | None = None


class Found(NamedTuple):
    """Both lists have the strongest first. `tested` phrases were inserted, and `unhosted` could not be."""

    shortcuts: list[Pull]
    strong: list[Pull]
    tested: int
    unhosted: int


def find_shortcuts(rows: AuditedRows) -> Found:
    candidates, ranks = shortlist(rows)
    order = generator(rows.seed, "hosts").permutation(len(rows))
    order = order[np.argsort(~rows.copies.is_first[order], kind="stable")]  # copies come last
    plans, fresh = [], {}
    for phrase, label in candidates:
        # A host is a row that lacks both the phrase and, by the model's prediction, the label.
        is_host = ~rows.predictions.chosen[:, label]
        is_host[rows.phrases.rows(phrase)] = False
        hosts = order[is_host[order]][: _SCREENING_HOSTS + _HOSTS].tolist()
        if len(hosts) - (first := min(_SCREENING_HOSTS, len(hosts) // 2)) >= _LEAST_HOSTS:
            plans.append(insertions(rows, phrase, hosts[:first]))
            fresh[Candidate(phrase, label)] = hosts[first:]
    screened = zip(fresh, rows.model.try_edits("Trying phrases", plans), strict=True)

    chosen = _promising(rows, {c: trial.share_with(c.label) for c, trial in screened}, ranks)
    control_hosts = {c.label: fresh[c] for c in chosen}
    plans = [insertions(rows, c.phrase, fresh[c]) for c in chosen]
    plans += [random_insertions(rows, hosts) for hosts in control_hosts.values()]
    measured = rows.model.try_edits("Inserting phrases", plans)
    controls = dict(zip(control_hosts, measured[len(chosen) :], strict=True))
    pulls = []
    for candidate, trial in zip(chosen, measured, strict=False):
        overrides, control = (each.share_with(candidate.label) for each in (trial, controls[candidate.label]))
        if trial.answered >= _LEAST_HOSTS and overrides - control >= _LEAST_PULL:
            pulls.append(Pull(candidate, trial, overrides, control, _p_value(rows, candidate, overrides)))

    # The phrases share the level in proportion to 1 / rank, and the ranks owe nothing to the true labels.
    level = ALPHA / max(1.0, float((1 / ranks).sum()))
    unjustified = [pull for pull in pulls if pull.p_value <= level / ranks[pull.candidate.phrase]]
    plans = [removals(rows, pull.candidate.phrase) for pull in unjustified]
    for pull, removal in zip(unjustified, rows.model.try_edits("Removing phrases", plans), strict=True):
        outcomes = repaired_and_broken(rows, removal, pull.candidate.label)
        repairs, breaks = (len(rows.copies.once(removal.rows[each])) for each in outcomes)
        pull.removal = removal if repairs > 0 and breaks <= repairs + _SPARE_BREAKS else None
    shortcuts = _distinct(rows.phrases, [pull for pull in pulls if pull.removal], [])
    strong = _distinct(rows.phrases, pulls, shortcuts)[:_MEASURED_STRONG]
    return Found(shortcuts, strong, len(fresh), len(candidates) - len(fresh))


def repaired_and_broken(rows: AuditedRows, removal: Trial, label: int) -> tuple[Flags, Flags]:
    # A multi-label row may be wrong about other labels, for reasons that the phrase has no part in.
    judged = [label] if rows.predictions.multi_label else slice(None)
    was_right, is_right = (
        (each.chosen == rows.truth[removal.rows])[:, judged].all(axis=1)
        for each in (rows.predictions[removal.rows], removal.after)
    )
    return removal.after.answered & ~was_right & is_right, removal.after.answered & was_right & ~is_right


def _promising(rows: AuditedRows, screened: dict[Candidate, float], ranks: Indices) -> list[Candidate]:
    """Returns the candidates that look least justified after the screening, and those that look strongest."""
    passed = {c: overrides for c, overrides in screened.items() if overrides >= _LEAST_SCREENED}
    p_values = {c: _p_value(rows, c, overrides) for c, overrides in passed.items()}
    suspect = sorted((c for c in passed if p_values[c] < ALPHA), key=p_values.__getitem__)
    strong = sorted(passed, key=lambda c: (-passed[c], ranks[c.phrase]))
    chosen = varied(rows.phrases, suspect, _MEASURED_SUSPECTS, _ALIKE_SUSPECTS)
    return list(dict.fromkeys(chosen + varied(rows.phrases, strong, _MEASURED_STRONG, _ALIKE_STRONG)))


def _p_value(rows: AuditedRows, candidate: Candidate, overrides: float) -> float:
    """Returns the chance that so few of the phrase's rows have its label, if the pull were justified.

    A phrase that really turned that share of texts would raise the label's rate in its rows by as much.
    """
    holders = rows.copies.once(rows.phrases.rows(candidate.phrase))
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
        if other.overrides < pull.overrides - _NEARLY_AS_STRONG:
            return False
        this, that = pull.candidate, other.candidate
        is_longer = len(phrases.words(that.phrase)) > len(phrases.words(this.phrase))
        return overlap(phrases, this, that) and (is_longer or not overlap(phrases, that, this))

    def is_alike(one: Pull, other: Pull) -> bool:
        return overlap(phrases, one.candidate, other.candidate) or (
            overlap(phrases, other.candidate, one.candidate)
            and not set(phrases.words(one.candidate.phrase)).isdisjoint(phrases.words(other.candidate.phrase))
        )

    def precedence(pull: Pull) -> tuple[bool, float, float]:
        return any(is_outdone(pull, other) for other in pulls), pull.p_value, -pull.overrides

    kept: list[Pull] = []
    for pull in sorted(pulls, key=precedence):
        if not any(is_alike(pull, each) for each in (*reported, *kept)):
            kept.append(pull)
    return sorted(kept, key=lambda pull: (pull.control - pull.overrides, pull.p_value))
