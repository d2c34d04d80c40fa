"""Matches the labels of a data set to those of a model."""

from collections.abc import Collection, Mapping

from whyword.errors import InputError, unknown
from whyword.model.head import Head

_MOST_SHOWN = 40


def match(names: Collection[str], head: Head, given: Mapping[str, str]) -> dict[str, int]:
    """Each name's output: as given, else by name in any case, with "3" for "LABEL_3"."""
    given = {str(name): label for name, label in given.items()}
    for name in given:
        if name not in names:
            raise unknown("label of the data", name, sorted(names)) if names else _nothing_to_map()
    matched = {name: head.index(label) for name, label in given.items()}
    for name in set(names) - set(given):
        spellings = name.casefold(), f"label_{name}"
        found = [i for i, label in enumerate(head.labels) if label == name]
        found = found or [i for i, label in enumerate(head.labels) if label.casefold() in spellings]
        if len(found) == 1:
            matched[name] = found[0]
    if missing := sorted(set(names) - set(matched)):
        free = [label for index, label in enumerate(head.labels) if index not in matched.values()]
        raise InputError(
            f"The model has no label for {_shown(missing)}. The data's labels are {_shown(sorted(names))}; "
            f"the model's are {_shown(head.labels)}. Match them with --labels DATA=MODEL, as in --labels "
            f"{missing[0]:.40}={(free or head.labels)[0]}, or labels={{...}} in Python."
        )
    return matched


def _nothing_to_map() -> InputError:
    return InputError(
        "The data has no labels to match. Name their column with --label-column, or drop --labels."
    )


def _shown(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_SHOWN} more" if len(names) > _MOST_SHOWN else ""
    return ", ".join(f"{name!r:.40}" for name in list(names)[:_MOST_SHOWN]) + more
