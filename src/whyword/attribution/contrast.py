"""A contrast explains why one label rather than another, which is called `against`."""

from dataclasses import replace

import torch
from torch import Tensor

from whyword import methods
from whyword.attribution.compatibility import able_methods
from whyword.attribution.settings import Settings
from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.probe.function import Probe
from whyword.records.method_specs import name_of


def checked_against(classifier: Classifier, settings: Settings) -> int | None:
    """Returns the position of any label `against`, or raises InputError if there can be no such contrast."""
    if settings.against is None:
        return None
    head, method, target = classifier.head, settings.method, settings.target
    if head is None or not head.decides:
        raise InputError(
            f"This {classifier.task.model_kind} does not choose among labels, so against has none to name. "
            "Drop it, or use a classifier of texts or tokens that has two labels or more."
        )
    index = head.index(settings.against)
    if target is not None and head.index(target) == index:
        raise InputError(
            f"The target and against are both {head.labels[index]!r}. Name two different labels, or leave "
            "the target out to explain the predicted one."
        )
    if not method.has_target:
        able = [name for name in able_methods(classifier) if methods.METHODS[name].has_target]
        raise InputError(
            f"{name_of(methods.spec_of(method))} gives the same scores for every label, so it "
            f"cannot contrast two. Drop against, or use {', '.join(able)}."
        )
    return index


def contrasted(encoded: Encoded, against: int | None) -> Encoded:
    return encoded if against is None else replace(encoded, head=replace(encoded.head, against=against))


def default_target(probe: Probe, logits: Tensor) -> int:
    """Returns the likeliest label. If that is `against` itself, warns and returns the next likeliest."""
    head, likeliest = probe.head, int(logits.argmax())
    if likeliest != head.against:
        return likeliest
    other = int(logits.index_fill(0, torch.tensor(likeliest), -torch.inf).argmax())
    probe.warn(
        f"The model predicts {head.labels[likeliest]!r} itself, so the next likeliest label, "
        f"{head.labels[other]!r}, is explained against it."
    )
    return other
