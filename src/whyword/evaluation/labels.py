"""Matches the labels of a data set to those of a model."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.data.spellings import label_key
from whyword.data.tables import names as usual
from whyword.data.tables.labels.cells import SEPARATORS
from whyword.data.tables.labels.columns import APPLIES, are_marks, from_named_columns
from whyword.errors import InputError, listed, unknown
from whyword.model.head import Head
from whyword.tasks.entities import entity_type

_IN_PYTHON = "or with labels={...} in Python or in a study"


def with_label_columns(examples: Sequence[Example], head: Head | None) -> Sequence[Example]:
    """Takes the true labels from a table's 0/1 columns, if each of the model's labels has one of its name.

    Otherwise, or if another column gave the labels, it returns `examples` itself. `Example.is_labelled` tells
    a row of zeros, to which no label applies, from a row with an empty cell, whose labels are not known.
    """
    if head is None or not head.decides:
        return examples
    changed = []
    for example in examples:
        if (marked := from_named_columns(example, head.labels)) is None:
            return examples
        changed.append(marked)
    return changed if any(example.is_labelled for example in changed) else examples


def restore_spellings(
    examples: Sequence[Example], head: Head | None, given: Mapping[str, str], tally: Tally
) -> Sequence[Example]:
    """Gives back the labels that reading a table merged or split, where the model or `given` has them.

    A model may have both `Spam` and `spam`, or the one label `plot#music`.
    """
    kept = set()
    for names in (head.labels if head else (), [str(name) for name in given]):
        spellings = Counter(map(label_key, names))
        kept |= {name for name in names if set(name) & set(SEPARATORS) or spellings[label_key(name)] > 1}
    restored = {
        label for e in examples for label in e.written_labels if label in kept and label not in e.labels
    }
    if not restored:
        return examples
    tally.notes.append(f"The model or --labels has {_shown(sorted(restored))}, which stay as written.")
    return [e.as_written() if restored.intersection(e.written_labels) else e for e in examples]


def match_labels(
    examples: Sequence[Example], head: Head | None, given: Mapping[str, str], tally: Tally
) -> dict[str, int]:
    """Returns the model's output for each label of the examples, or else for each label of their keywords.

    A label matches as `given`, or else by its name in any spelling, where "3" also matches "LABEL_3".
    """
    true = {label for example in examples for label in example.labels}
    names = true or {label for each in {e.keywords for e in examples} if each for label in each.by_label}
    if head is None or not (head.decides or given):
        if names:
            tally.notes.append(
                "The model gives a score or an answer, not a label, so the data's labels are not used."
            )
        return {}
    if given and not names:
        raise InputError("The data has no labels to match. Name them with --label-column, or drop --labels.")
    matched = _as_given(names, head, given)
    if unmatched := names - set(matched):
        _refuse_a_column_of_one_label(examples, names, head)
        _check_counting(names, matched, head, tally)
    for name in sorted(unmatched):
        spellings = label_key(name), f"label_{label_key(name)}"
        found = [i for i, label in enumerate(head.labels) if label == name]
        found = found or [i for i, label in enumerate(head.labels) if label_key(label) in spellings]
        if not found and any(example.focus for example in examples):  # a tagger may have another scheme
            kinds = [label_key(entity_type(label)) for label in head.labels]
            found = [i for i, kind in enumerate(kinds) if kind == label_key(entity_type(name))][:1]
        if len(found) == 1:
            matched[name] = found[0]
    if (missing := sorted(names - set(matched))) and matched and not true:
        tally.notes.append(f"The model has no label for {_shown(missing)}, so their keywords are not used.")
    elif missing:
        free = [label for index, label in enumerate(head.labels) if index not in matched.values()]
        example = _by_position(names, head, 0) or _by_position(names, head, 1)
        example = example or shlex.quote(f"{missing[0]:.40}={(free or head.labels)[0]}")
        remedy = f"Match them with --labels DATA=MODEL, as in --labels {example}, {_IN_PYTHON}"
        if len(columns := usual.matching(list(examples[0].columns), head.labels)) > 1:
            remedy = (
                f"To read a 0/1 column for each label, pass --label-column {shlex.quote(','.join(columns))}"
            )
        elif head.may_be_multi_label and len(head.labels) > 2 and are_marks(list(names)):
            remedy = f"Match them with --labels DATA=MODEL, {_IN_PYTHON}"
        raise InputError(
            f"The model has no label for {_shown(missing)}. The data's labels are {_shown(sorted(names))}; "
            f"the model's are {_shown(head.labels)}. {remedy}."
        )
    return matched


def _as_given(names: Collection[str], head: Head, given: Mapping[str, str]) -> dict[str, int]:
    matched: dict[str, int] = {}
    for typed, label in ((str(typed), label) for typed, label in given.items()):
        found = [typed] if typed in names else [name for name in names if label_key(name) == label_key(typed)]
        if len(found) != 1:
            raise unknown("label of the data", typed, sorted(names))
        if matched.setdefault(found[0], head.index(label)) != head.index(label):
            raise InputError(f"--labels maps spellings of {found[0]!r} to two labels. Keep one of them.")
    return matched


def _refuse_a_column_of_one_label(examples: Sequence[Example], names: Collection[str], head: Head) -> None:
    """Refuses to take 0 and 1 for the numbers of outputs where they say whether one label applies."""
    example = next((each for each in examples if len(each.label_columns) == 1), None)
    if example is None or not are_marks(list(names)):
        return
    column = example.label_columns[0]
    named = usual.matching(head.labels, [column])
    if named and len(head.labels) == 2 and not usual.matching(list(example.columns), head.labels):
        other = head.labels[1 - head.labels.index(named[0])]
        pairs = [f"{name}={named[0] if APPLIES[label_key(name)] else other}" for name in sorted(names)]
        raise InputError(
            f"The column {column!r} says whether the model's label {named[0]!r} applies. If the other rows "
            f"are {other!r}, pass --labels {shlex.quote(','.join(pairs))}, {_IN_PYTHON}."
        )
    has_siblings = len(head.labels) > 2 and any(
        are_marks([each.columns.get(name) for each in examples]) for name in example.columns
    )
    is_matched = {*map(label_key, names)} <= {*map(label_key, head.labels)}
    if named or (has_siblings and not is_matched and not usual.matching([column], usual.LABEL)):
        raise InputError(
            f"The column {column!r} holds 0 or 1 for one label, but the model has {_shown(head.labels)}. "
            "Name a column for each, as in --label-column A,B,C. If their names are not the model's, match "
            f"them with --labels COLUMN=MODEL, {_IN_PYTHON}."
        )


def _check_counting(names: Collection[str], matched: Mapping[str, int], head: Head, tally: Tally) -> None:
    """Refuses numbers that may count from 1, if the model's labels are numbers from 0."""
    keys = [label_key(label).removeprefix("label_") for label in head.labels]
    mapping = _by_position(names, head, 1)
    if not mapping or keys != [str(index) for index in range(len(keys))]:
        return
    if str(len(keys)) in map(label_key, names):
        raise InputError(
            f"The data's labels count from 1, but the model's ({_shown(head.labels)}) count from 0. "
            f"Match them all with --labels {mapping}, {_IN_PYTHON}."
        )
    if any(label_key(name) == str(index) for name, index in matched.items()):
        return  # --labels says that they count from 0
    first = min(int(label_key(name)) for name in names if name not in matched)
    if len(names) > 1:
        raise InputError(
            f"The data has no label 0, so its labels may count from 0 or from 1. If from 0, pass --labels "
            f"{first}={head.labels[first]}; if from 1, pass --labels {mapping}, {_IN_PYTHON}."
        )
    tally.notes.append(
        f"The data has no label 0, and its label {first} was matched to {head.labels[first]}. "
        f"If its labels count from 1, pass --labels {mapping}."
    )


def _by_position(names: Collection[str], head: Head, first: int) -> str | None:
    """Returns the value of --labels for data whose labels number the model's outputs from `first`."""
    numbers = {name: int(key) for name in names if re.fullmatch(r"[0-9]{1,9}", key := label_key(name))}
    if len(numbers) < len(names) or not all(0 <= n - first < len(head.labels) for n in numbers.values()):
        return None
    pairs = [
        f"{name}={head.labels[numbers[name] - first]}" for name in sorted(names, key=numbers.__getitem__)
    ]
    if any("," in pair for pair in pairs):
        return " --labels ".join(map(shlex.quote, pairs))
    return shlex.quote(",".join(pairs))


def _shown(names: Collection[str]) -> str:
    return listed((f"{name!r:.40}" for name in names), 40)
