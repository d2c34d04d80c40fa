"""Explanations that were made earlier or by another tool, as methods to score."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from whyword.attribution.tally import Tally
from whyword.errors import InputError
from whyword.evaluation.intervals import Floats
from whyword.metrics.case import Case
from whyword.model.classifier import Classifier
from whyword.records.explanation import Explanation
from whyword.text.alignment import align
from whyword.text.units import Span

_Key = tuple[str, str | None, int]  # the text, its pair and the target


@dataclass(frozen=True)
class Saved:
    spec: str
    records: dict[_Key, Explanation]

    def of(self, case: Case) -> Explanation | None:
        return self.records.get((case.example.text, case.example.text_pair or None, case.target))


def group(explanations: Iterable[Explanation], classifier: Classifier, tally: Tally) -> list[Saved]:
    """One for each spec. Specs that differ only because `auto` depends on the text are one method."""
    by_name: dict[str, dict[str, dict[_Key, Explanation]]] = defaultdict(lambda: defaultdict(dict))
    for record in explanations:
        if record.error is not None:
            tally.warn("A saved explanation had failed", record.error)
            continue
        if record.model not in ("", classifier.name):
            tally.warn(
                "A saved explanation names another model", f"{record.model!r}, not {classifier.name!r}."
            )
        key = record.text, record.text_pair or None, classifier.head.index(record.target)
        records = by_name[record.method.partition(":")[0]][record.method]
        if records.setdefault(key, record) is not record:
            tally.warn(
                "A saved explanation is repeated", f"The first one of {record.method} for a text is used."
            )
    groups = []
    for name, by_spec in by_name.items():
        merged = {key: record for records in by_spec.values() for key, record in records.items()}
        if len(by_spec) > 1 and len(merged) == sum(map(len, by_spec.values())):
            first, *others = (spec.partition(":")[2].split(",") for spec in by_spec)
            shared = ",".join(option for option in first if all(option in other for other in others))
            by_spec = {f"{name}:{shared}" if shared else name: merged}
        groups += [Saved(spec, records) for spec, records in by_spec.items()]
    if not groups:
        raise InputError("There is no saved explanation to score. Give records that have units.")
    return groups


def scores_of(explanation: Explanation, case: Case) -> Floats:
    """A score for each of the case's units. Units that were cut otherwise are shared by their characters."""
    spans = [Span(unit.segment, unit.start, unit.end) for unit in explanation.units]
    scores = np.array([unit.score for unit in explanation.units], dtype=np.float64)
    if tuple(spans) == case.encoded.units:
        return scores
    known = [None if np.isnan(score) else span for span, score in zip(spans, scores, strict=True)]
    alignment = align(known, case.encoded.units)
    # What the record leaves out had no effect, by its account.
    return np.where(case.encoded.alignment.seen, alignment.pool(np.nan_to_num(scores)), np.nan)
