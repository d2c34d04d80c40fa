"""Traces a model's errors to the training rows that taught them, and lists the rows that do most harm."""

from typing import NamedTuple, cast

import numpy as np

from whyword.attribution.tally import Tally
from whyword.diagnosis.labelling import Labelled
from whyword.diagnosis.rows import AuditedRows
from whyword.influences.blame import blame
from whyword.influences.gradients import why_no_influence
from whyword.influences.index import Index
from whyword.records.audit_parts import Teacher, TrainingRow, TrainingSuspect, TrainingSuspects
from whyword.text.segments import keys_of

LINKED_ERRORS, _TEACHERS = 50, 5


class Traced(NamedTuple):
    """`teachers` has the training rows behind the worst errors. `left_out` says why there are none."""

    suspects: TrainingSuspects | None = None
    teachers: dict[int, list[Teacher]] = {}  # noqa: RUF012
    left_out: tuple[str, ...] = ()


def traced(rows: AuditedRows, training: Labelled | None, tally: Tally) -> Traced:
    if training is None or not rows.labelled.any():
        return Traced()
    calls = rows.model.calls
    if reason := why_no_influence(calls.classifier):
        return Traced(left_out=(f"The errors are not traced to training rows. {reason}",))
    long, runner = calls.settings.long, calls.work.runner
    index = Index.of(calls.classifier, training.examples, training.truth, long, runner, calls.checkpoint)
    tally.notes += [f"In the training data: {note}" for note in index.warnings]
    known = np.flatnonzero(rows.labelled)
    linked = np.searchsorted(known, rows.errors[:LINKED_ERRORS]).tolist()
    examples = [rows.examples[row] for row in known.tolist()]
    found = blame(index, examples, rows.truth[known], rows.predictions.chosen[known], linked, _TEACHERS)

    def described(position: int) -> TrainingRow:
        example = training.examples[position]
        row = {"id": example.id, **keys_of(example.texts), "labels": rows.named(training.truth[position])}
        return cast(TrainingRow, row)

    suspects: list[TrainingSuspect] = [
        {
            **described(each.row),
            "suggested": [rows.labels[label] for label in each.suggested],
            "harm": each.harm,
            "errors": each.errors,
        }
        for each in found.suspects[: found.listed]
    ]
    teachers: dict[int, list[Teacher]] = {
        int(known[error]): [{**described(position), "score": score} for position, score in taught]
        for error, taught in found.taught.items()
    }
    return Traced({"rows": len(found.suspects), "suspects": suspects}, teachers)
