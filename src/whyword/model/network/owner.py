"""The check at load that whyword computes what the model's own library computes."""

import operator
from itertools import takewhile
from typing import Any
from warnings import catch_warnings

import numpy as np
import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError, first_line
from whyword.model.files.checkpoints import quiet
from whyword.model.head import Head
from whyword.model.network.borrowing import frozen
from whyword.model.network.checks import exact_products, is_quantised
from whyword.model.network.stock import Stock
from whyword.model.task import Owner, Results, Task
from whyword.model.vocabulary import Vocabulary

_REMEDY = "Remove the setting or the code that causes it, or pass a function that calls the model."
_TOLERANCE = 1e-4  # as a share of the largest value, if that is above 1
_TOLERANCE_OF_INTEGER_LAYERS = 0.05  # their rounding depends on all the tokens of a call


def require_same_as_owner(task: Task, owner: Owner) -> None:
    """Raises InputError if the task and the owner differ on a probe text, whatever the cause."""
    tolerance = max(_TOLERANCE, 4 * torch.finfo(task.model.dtype).eps)
    tolerance = _TOLERANCE_OF_INTEGER_LAYERS if is_quantised(task.model) else tolerance
    name = type(owner.model if owner.pipeline is None else owner.pipeline).__name__
    try:
        with frozen(owner.model), torch.no_grad(), exact_products(), quiet(), catch_warnings(action="ignore"):
            found = list(task.beside_owner(owner))
    except InputError:
        raise
    except Exception as error:  # each library fails in a way of its own
        raise InputError(
            f"{name} fails on a probe text in its own library ({first_line(error):.200}), so whyword cannot "
            f"check its output. {_REMEDY}"
        ) from error
    for results in found:
        if difference := _difference(results, tolerance):
            raise InputError(
                f"whyword's output differs from that of {name}, so it would explain another model. On a "
                f"probe text, it gets {difference[0]} for {results.subject}, and {results.source} gets "
                f"{difference[1]}. {_REMEDY}"
            )


def logits_for(task: Task, example: Example) -> Tensor:
    """Returns an example's logits, computed as for an explanation but outside the engine."""
    encoded, vocabulary = task.encode(example, "token", "truncate"), Vocabulary.of(task.model, task.encoder)
    rows = [encoded.part(index) for index in range(len(encoded.parts))] or [encoded]
    outputs = [Stock(task)(row.batch(slice(None), vocabulary.embed(row.ids[None]))) for row in rows]
    stacked = torch.cat(outputs).cpu().double()
    return encoded.combine(stacked) if encoded.parts else stacked[0]


def probabilities_compared(head: Head, logits: Tensor, theirs: Any, source: str) -> Results:
    """Compares logarithms, in which a difference shows even if the model is nearly certain."""
    both = [np.asarray(each, dtype=float) for each in (head.probabilities(logits), theirs)]
    if head.kind == "regression":
        return Results("a score", both[0], both[1], source)
    ours, theirs = (np.log(each.clip(min=1e-30)) for each in both)
    return Results("a log-probability", ours, theirs, source)


def _difference(results: Results, tolerance: float) -> tuple[str, str] | None:
    """Returns the two values that differ, as text, or None if the results agree."""
    ours, theirs = results.ours, results.theirs
    if isinstance(ours, list):
        if ours == theirs:
            return None
        start = max(0, sum(takewhile(bool, map(operator.eq, ours, theirs))) - 2)  # just before they part
        return repr(ours[start : start + 8]), repr(theirs[start : start + 8])
    ours, theirs = (torch.as_tensor(each).cpu().double().flatten() for each in (ours, theirs))
    if len(ours) != len(theirs):
        return f"{len(ours)} values", str(len(theirs))
    gaps = (ours - theirs).abs().where(ours != theirs, 0)  # both may be minus infinity
    if gaps.max() <= tolerance * max(1.0, float(theirs.nan_to_num(0, 0, 0).abs().max())):
        return None
    return f"{ours[gaps.argmax()]:.5g}", f"{theirs[gaps.argmax()]:.5g}"
