"""Ground-truth metrics: they compare scores with what people marked, with keywords or planted words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Annotated, Self

import numpy as np

from whyword.data.example import Example
from whyword.methods.base import Auto
from whyword.methods.coalitions import Floats
from whyword.methods.players import places
from whyword.metrics.base import Metric
from whyword.metrics.case import Case
from whyword.model.encoding import cut
from whyword.probe.coalition_table import Mask
from whyword.specs import Between
from whyword.text.alignment import align
from whyword.text.units import Span, UnitKind

Count = Annotated[int, Between(1, 100_000)]


class _GroundTruth(Metric):
    kind = "ground_truth"
    is_share = True


class TopKOverlap(_GroundTruth):
    """The share of the k highest-scored words that are among the k with the highest word values."""

    k: Count = 3

    needs = "word values, as SST has, and words as units"

    def applies(self, case: Case) -> bool:
        return case.graded is not None

    def __call__(self, case: Case, scores: Floats) -> float:
        assert case.graded is not None
        return float(np.sum((places(scores) < self.k) & (places(case.graded) < self.k)) / self.k)


class KeywordRecall(_GroundTruth):
    """The share of the label's keywords in the text that are among the k highest-scored stems."""

    k: Count = 5

    needs = "keywords of the label in the text"

    def applies(self, case: Case) -> bool:
        return keyword_mask(case) is not None

    def __call__(self, case: Case, scores: Floats) -> float:
        numbers, is_keyword = case.stems
        sums = np.bincount(numbers, np.nan_to_num(scores).clip(min=0)).astype(np.float64)
        return float(np.mean(places(sums)[is_keyword] < self.k))


class ShortcutPrecision(_GroundTruth):
    """The share of the top units that are planted, among as many as were (Bastings et al. 2022)."""

    needs = "a planted shortcut"

    def applies(self, case: Case) -> bool:
        return case.label is not None and bool(case.example.planted)

    def __call__(self, case: Case, scores: Floats) -> float:
        planted = case.overlapping(case.example.planted)
        return float(np.mean(places(scores)[planted] < planted.sum()))


class _AgainstRationale(_GroundTruth):
    needs = "rationales"

    def applies(self, case: Case) -> bool:
        return case.marked is not None


class Auprc(_AgainstRationale):
    """The area under the precision-recall curve of the scores against the rationale."""

    def __call__(self, case: Case, scores: Floats) -> float:
        from sklearn.metrics import auc, precision_recall_curve  # takes a second to import

        assert case.marked is not None
        # Only the order counts, and this gives the unseen units one place below all others.
        order = np.unique(np.nan_to_num(scores, nan=-np.inf), return_inverse=True)[1]
        precision, recall, _ = precision_recall_curve(case.marked[case.markable], order[case.markable])
        return float(auc(recall, precision))


class TokenF1(_AgainstRationale):
    """The F1 of the k highest-scored units against the rationale; auto is the mean rationale's length."""

    k: Count | Auto = "auto"

    def with_defaults(self, examples: Sequence[Example], unit: UnitKind | None) -> Self:
        lengths = [_rationale_length(e, unit) for e in examples if self.k == "auto" and e.rationale]
        return replace(self, k=max(1, round(float(np.mean(lengths))))) if lengths else self

    def __call__(self, case: Case, scores: Floats) -> float:
        assert case.marked is not None
        assert self.k != "auto"
        chosen = np.zeros_like(case.marked)
        chosen[case.markable] = places(scores[case.markable]) < self.k
        return self._f1(case, chosen, case.marked)

    def _f1(self, case: Case, chosen: Mask, marked: Mask) -> float:
        return float(2 * np.sum(chosen & marked) / (chosen.sum() + marked.sum()))


class IouF1(TokenF1):
    """The F1 of runs of top units against the rationale's spans, matched at intersection over union 0.5."""

    def _f1(self, case: Case, chosen: Mask, marked: Mask) -> float:
        ours, theirs = _runs(case, chosen), _rationale_spans(case)
        matches = sum(any(2 * len(run & other) >= len(run | other) for other in theirs) for run in ours)
        return 2 * matches / (len(ours) + len(theirs))


def keyword_mask(case: Case) -> Mask | None:
    """Returns for each unit whether it is a keyword of the label, or None if no unit is."""
    numbers, is_keyword = case.stems
    return is_keyword[numbers] if is_keyword.any() else None


def _runs(case: Case, mask: Mask) -> list[set[int]]:
    groups = groupby(range(len(mask)), key=lambda unit: (mask[unit], case.encoded.units[unit].segment))
    return [set(run) for (chosen, _), run in groups if chosen]


def _rationale_spans(case: Case) -> set[frozenset[int]]:
    """Returns the units of each span. As in ERASER, spans that touch stay apart, and a repeat counts once."""
    links = align([Span(*span) for span in case.example.rationale], case.encoded.units, keep_unmatched=False)
    return {frozenset(links.unit[links.token == span].tolist()) for span in np.unique(links.token)}


def _rationale_length(example: Example, unit: UnitKind | None) -> int:
    """Counts the rationale's units, but words for tokens, so that every model gets the same k."""
    units = cut(example, "word" if unit == "token" else unit, [()] * len(example.segments))
    return int(align([Span(*span) for span in example.rationale], units, keep_unmatched=False).seen.sum())
