"""Tests each of the first model's findings again on the second model, with the same rows and edits.

A finding is *weaker* if a paired test shows that the second model has less of the fault. It is *gone* if
what is left is also too little to report, or if nothing at all is left. Otherwise it *stays*.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from whyword.diagnosis.checks.brittleness import changed_by
from whyword.diagnosis.checks.errors import commonest_error, in_cell
from whyword.diagnosis.checks.suspects import contradicted
from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.predictions import Predictions, Trial
from whyword.diagnosis.prompt.answers import Answers, answers_of
from whyword.diagnosis.prompt.effects import MARGIN, compared
from whyword.diagnosis.prompt.instructions import Prompts
from whyword.diagnosis.prompt.search import Tested
from whyword.diagnosis.report.findings import LEAST_BRITTLE, LEAST_CONFUSED, LEAST_GAP, STRONG_PHRASES
from whyword.diagnosis.shortcuts.candidates import Candidate
from whyword.diagnosis.shortcuts.evidence import Overridden
from whyword.diagnosis.shortcuts.search import Found, Pull
from whyword.diagnosis.statistics import Flags, Floats, Indices, excess_p_values, share
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit import Audit
from whyword.records.audit_parts import Brittleness, Finding, Slice, Status

_LEAST_ROWS = 5  # on which both models must answer
_LEAST_PULL = 0.1  # the share of hosts that a phrase still overrides, beyond the share that random ones did


class Fault(NamedTuple):
    """How much of a fault each row shows under each model, and whether the second's is worth a report."""

    first: Flags | Floats
    second: Flags | Floats
    remains: bool


@dataclass
class Retests:
    """Holds what the checks found, with the rows and the edits that the record does not keep."""

    audit: Audit
    pairing: Pairing
    phrases: Found
    overridden: Mapping[Candidate, Overridden]
    slices: Sequence[tuple[Slice, Indices]]
    edits: Sequence[tuple[Brittleness, Trial]]
    excused: Sequence[int]
    tested: Tested | None

    def __post_init__(self) -> None:
        self._rows, self._second = self.pairing.rows, self.pairing.second
        self._known = self._rows.labelled & self._second.answered

    def status_of(self, finding: Finding) -> Status:
        index = finding["index"] or 0
        measures: dict[str, Callable[[], Fault | None]] = {
            "shortcut": lambda: self._pull([self.phrases.shortcuts[index]]),
            "strong_phrases": lambda: self._pull(self.phrases.strong[:STRONG_PHRASES]),
            "slice": lambda: self._slice(self.slices[index][1]),
            "brittleness": lambda: self._brittleness(self.edits[index][1]),
            "accuracy": self._accuracy,
            "confusion": self._confusion,
            "calibration": self._calibration,
            "suspect_labels": self._suspects,
            "instruction": lambda: self._instruction(index),
        }
        named: Any = {"kind": finding["kind"], "text": finding["text"], "before": None, "after": None}
        if self._was_reworded(finding):
            named["status"] = "gone"
        elif (fault := measures.get(finding["kind"], lambda: None)()) and len(fault.second) >= _LEAST_ROWS:
            before, after = float(fault.first.mean()), float(fault.second.mean())
            named |= {"status": _status(fault), "before": before, "after": after}
        status: Status = {"status": "stays"} | named
        return status

    def _pull(self, pulls: Sequence[Pull]) -> Fault | None:
        found = [(self.overridden.get(pull.candidate), pull.control) for pull in pulls]
        if not (hosts := [both for both, _ in found if both]):
            return None
        remains = any(not both or both.second.mean() >= control + _LEAST_PULL for both, control in found)
        first, second = (np.concatenate(each) for each in zip(*hosts, strict=True))
        return Fault(first, second, remains)

    def _slice(self, members: Indices) -> Fault:
        members, wrong = members[self._known[members]], self.pairing.wrong & self._known
        chance = excess_p_values(wrong[members].sum(), len(members), wrong.sum(), self._known.sum())
        return Fault(self._rows.wrong[members], wrong[members], bool(chance < ALPHA))

    def _brittleness(self, trial: Trial) -> Fault:
        (again,) = self.pairing.model.try_edits("Editing texts", [trial.plan])
        counts = trial.after.answered & again.after.answered & self._second.answered[trial.rows]
        first, second = changed_by(trial, self._rows.predictions), changed_by(again, self._second)
        changed = int(second[counts].sum())
        remains = changed > 1 and share(changed, int(counts.sum()))["low"] >= LEAST_BRITTLE
        return Fault(first[counts], second[counts], remains)

    def _accuracy(self) -> Fault | None:
        if not self._known.any():
            return None
        wrong = self.pairing.wrong[self._known]
        _, counts = np.unique(self._rows.truth[self._known], axis=0, return_counts=True)
        remains = share(int((~wrong).sum()), len(wrong))["low"] <= counts.max() / counts.sum()
        return Fault(self._rows.wrong[self._known], wrong, bool(remains))

    def _confusion(self) -> Fault:
        _, true, given = commonest_error(self.audit.confusion or {})
        first, second = self._under_both(lambda each: in_cell(self._rows, each, true, given))
        return Fault(first, second, second.sum() >= LEAST_CONFUSED)

    def _calibration(self) -> Fault:
        def gaps(predictions: Predictions) -> Floats:
            if not predictions.multi_label:
                return np.asarray(predictions.confidence - ~self._rows.wrong_under(predictions))
            confidence = np.maximum(predictions.probabilities, 1 - predictions.probabilities)
            return np.asarray((confidence - (predictions.chosen == self._rows.truth)).mean(axis=1))

        first, second = self._under_both(gaps)
        return Fault(first, second, second.sum() >= LEAST_GAP * len(second))

    def _suspects(self) -> Fault:
        counts = ~np.isin(np.arange(len(self._rows)), self.excused)
        first, second = self._under_both(lambda each: contradicted(self._rows, each).any(axis=1) & counts)
        return Fault(first, second, second.any())

    def _under_both(self, measure: Callable[[Predictions], Any]) -> list[Any]:
        return [measure(each)[self._known] for each in (self._rows.predictions, self._second)]

    def _was_reworded(self, finding: Finding) -> bool:
        """Returns whether the finding is about instructions that the second model's prompts lack."""
        if not (self.tested and finding["kind"] in ("instruction", "prompt")):
            return False
        offer, index = self.tested.prompt["offer"], finding["index"]
        meant = offer["deleted"] if offer and index is None else [index or 0]
        theirs = {piece.text for piece in Prompts.of(self.pairing.model.classifier).instructions()}
        return theirs.isdisjoint(self.tested.instructions[position]["text"] for position in meant)

    def _instruction(self, index: int) -> Fault:
        assert self.tested
        instruction, first = self.tested.instructions[index], self.tested.answers
        second = answers_of(self._rows, self.pairing.model, self._second)
        rows = [row for row in self.tested.choosing[: instruction["rows"]] if self._known[row]]

        def without_it(answers: Answers) -> Prompts:
            pieces = answers.whole.instructions()
            return answers.whole.without([piece for piece in pieces if piece.text == instruction["text"]])

        for answers in first, second:
            answers.ask("Deleting an instruction", [without_it(answers)], rows)
            rows = compared(answers, without_it(answers), rows)
        before, after = (
            np.array([each.is_right(version, row) - each.is_right(each.whole, row) for row in rows], float)
            for each, version in ((each, without_it(each)) for each in (first, second))
        )
        return Fault(before, after, after.sum() >= MARGIN * len(after))


def _status(fault: Fault) -> str:
    """The test is one-sided: McNemar's for a fault that a row has or lacks, and else Student's."""
    drops = fault.first.astype(float) - fault.second
    if fault.first.dtype == bool:
        p_value = stats.binom.cdf((drops < 0).sum(), (drops != 0).sum(), 0.5)
    else:
        p_value = stats.t.sf(drops.mean() / max(stats.sem(drops), 1e-12), len(drops) - 1)
    if not fault.remains and (p_value < ALPHA or not fault.second.any()):
        return "gone"
    return "weaker" if p_value < ALPHA else "stays"
