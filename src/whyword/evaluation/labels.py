"""Matches the labels of a data set to those of a model."""

from collections.abc import Collection, Mapping, Sequence

from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.errors import InputError, listed, unknown
from whyword.model.head import Head


def match_labels(
    examples: Sequence[Example], head: Head | None, given: Mapping[str, str], tally: Tally
) -> dict[str, int]:
    """Returns the model's output for each label of the examples, or else for each label of their keywords.

    A label matches as `given`, or else by its name in any letter case, where "3" also matches "LABEL_3".
    """
    own = {label for example in examples for label in example.labels}
    names = own or {label for each in {e.keywords for e in examples} if each for label in each.by_label}
    if head is None or not (head.decides or given):
        if names:
            tally.notes.append("The model gives a score, not a label, so the data's labels are not used.")
        return {}
    given = {str(name): label for name, label in given.items()}
    if given and not names:
        raise InputError("The data has no labels to match. Name them with --label-column, or drop --labels.")
    for name in given:
        if name not in names:
            raise unknown("label of the data", name, sorted(names))
    matched = {name: head.index(label) for name, label in given.items()}
    for name in sorted(names - set(given)):
        spellings = name.casefold(), f"label_{name}"
        found = [i for i, label in enumerate(head.labels) if label == name]
        found = found or [i for i, label in enumerate(head.labels) if label.casefold() in spellings]
        if len(found) == 1:
            matched[name] = found[0]
    if (missing := sorted(names - set(matched))) and matched and not own:
        tally.notes.append(f"The model has no label for {_shown(missing)}, so their keywords are not used.")
    elif missing:
        free = [label for index, label in enumerate(head.labels) if index not in matched.values()]
        raise InputError(
            f"The model has no label for {_shown(missing)}. The data's labels are {_shown(sorted(names))}; "
            f"the model's are {_shown(head.labels)}. Match them with --labels DATA=MODEL, as in --labels "
            f"{missing[0]:.40}={(free or head.labels)[0]}, or with labels={{...}} in Python or in a study."
        )
    return matched


def _shown(names: Collection[str]) -> str:
    return listed((f"{name!r:.40}" for name in names), 40)
