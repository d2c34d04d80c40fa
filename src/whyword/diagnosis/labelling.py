"""Matches the true labels of the data, and the labels of a second model, to those of the audited model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whyword.attribution.tally import Tally
from whyword.data.example import Dataset, Example
from whyword.data.spellings import label_key
from whyword.diagnosis.statistics import Flags, Indices
from whyword.errors import InputError, listed, naming_in_errors
from whyword.evaluation.labels import match_labels, restore_spellings, with_label_columns
from whyword.model.head import Head


@dataclass(frozen=True)
class Labelled:
    """Examples, each with an id. `truth` is (rows, labels), True at each of a row's true labels.

    `outputs` gives the model's output for each of the data's labels.
    """

    examples: Sequence[Example]
    truth: Flags
    outputs: Mapping[str, int]

    @classmethod
    def of(cls, examples: Sequence[Example], head: Head, given: Mapping[str, str], tally: Tally) -> Self:
        """Raises InputError if the model lacks one of the examples' labels."""
        examples = restore_spellings(examples, head, given, tally)
        has_labels = given or any(example.labels for example in examples)
        outputs = match_labels(examples, head, given, tally) if has_labels else {}
        truth = np.zeros((len(examples), len(head.labels)), dtype=bool)
        for row, example in enumerate(examples):
            truth[row, [outputs[label] for label in example.labels]] = True
        with_ids = [e if e.id is not None else replace(e, id=str(n)) for n, e in enumerate(examples)]
        return cls(with_ids, truth, outputs)

    def __getitem__(self, rows: Indices) -> Self:
        return replace(self, examples=[self.examples[row] for row in rows], truth=self.truth[rows])

    def known(self, multi_label: bool, tally: Tally) -> Flags:
        """Marks the rows whose true labels can be compared with a prediction, and notes the other rows."""
        counts, is_labelled = self.truth.sum(axis=1), np.array([e.is_labelled for e in self.examples])
        if not is_labelled.any():
            return is_labelled
        # An empty cell in a single column of labels says that none applies. One among several says nothing.
        has_columns = any(len(example.label_columns) > 1 for example in self.examples)
        known = (is_labelled | (not has_columns)) if multi_label else counts == 1
        if without := int((~is_labelled if multi_label else counts == 0).sum()):
            outcome = "none applies to them" if known.all() else "no error is counted on them"
            tally.notes.append(f"{without:,} of the rows have no label, so {outcome}.")
        if not multi_label and (several := int((counts > 1).sum())):
            tally.notes.append(
                f"{several:,} of the rows have several labels, but the model gives exactly one, "
                "so no error is counted on them."
            )
        return np.asarray(known)


def with_columns_as_labels(data: Dataset, head: Head) -> Dataset:
    """Reads the true labels from the columns that are named as the model's labels, if there are such."""
    examples = with_label_columns(data.examples, head)
    note = "The true labels are read from the columns that are named as the model's labels."
    if examples is data.examples:
        return data
    return replace(data, examples=list(examples), notes=[*data.notes, note])


def training_labelled(
    data: Dataset | None, audited: Labelled, head: Head, given: Mapping[str, str], tally: Tally
) -> Labelled | None:
    """Matches the training data's labels. `given` applies if it names them as the audited data does."""
    if data is None:
        return None
    data = with_columns_as_labels(data, head)
    names = {label_key(label) for example in data.examples for label in example.labels}
    if not names:
        raise InputError(
            "The training data has no labels, so it cannot show what taught the model. "
            "Name their column label, or leave the training data out."
        )
    found = Tally.of(data)
    with naming_in_errors("In the training data"):
        used = {name: label for name, label in given.items() if label_key(str(name)) in names}
        labelled = Labelled.of(data.examples, head, used, found)
        if used and _merges_a_new_label(labelled, audited):
            with suppress(InputError):  # if only some of its labels are the model's, it mixes two spellings
                labelled = Labelled.of(data.examples, head, {}, Tally())
                found.notes.append("Its labels are the model's own, so --labels is not applied to them.")
    tally.notes += [f"In the training data: {note}" for note in found.warnings()]
    return labelled


def _merges_a_new_label(training: Labelled, audited: Labelled) -> bool:
    """Returns whether a label that the audited data lacks has come to share an output with another."""
    known, uses = set(map(label_key, audited.outputs)), Counter(training.outputs.values())
    return any(uses[index] > 1 and label_key(name) not in known for name, index in training.outputs.items())


def second_outputs(first: Head, second: Head, data: Labelled) -> list[int]:
    """Returns the second model's output for each label of the first.

    Labels match by their names, or else where both match the same label of the data.
    """
    by_name = {label_key(label): index for index, label in enumerate(second.labels)}
    outputs = [
        second.labels.index(label) if label in second.labels else by_name.get(label_key(label), -1)
        for label in first.labels
    ]
    for name, index in data.outputs.items():
        if outputs[index] < 0:
            outputs[index] = by_name.get(label_key(name), by_name.get(f"label_{label_key(name)}", -1))
    if sorted(outputs) != list(range(len(second.labels))):
        raise InputError(
            f"The two models must have the same labels, but the first has {listed(map(repr, first.labels))} "
            f"and the second has {listed(map(repr, second.labels))}. If only the names differ, name the "
            "outputs of both with --class (classes= in Python)."
        )
    return outputs
