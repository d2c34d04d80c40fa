"""Lays out a text that the model reads once for each class, each time with another ending."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from whyword.model.encoding import Tokenized
from whyword.model.head import Head
from whyword.model.tokens import Encoder, Long, Reading, Token


def class_rows(
    encoder: Encoder,
    shared: Sequence[Token],
    endings: Sequence[Sequence[Token]],
    head: Head,
    long: Long,
    logit: Callable[[Tensor], Tensor],
) -> Tokenized:
    """Returns one row for each class, or one for each class and window. The endings follow the shared tokens.

    `logit` turns a row's outputs into one number, and a class's logit is the mean of that over its rows.
    """
    tokens, rows, classes, warnings = list(shared), [], [], list[str]()
    for index, ending in enumerate(endings):
        reading = encoder.read([*shared, *ending], long)
        rows += [np.where(row < len(shared), row, row + len(tokens) - len(shared)) for row in reading.rows]
        classes += [index] * len(reading.rows)
        tokens, warnings = tokens + list(ending), warnings or list(reading.warnings)
    members = torch.from_numpy(np.eye(len(endings))[classes])  # (rows, classes)
    means = members / members.sum(dim=0)
    return Tokenized(
        tokens, Reading(rows, warnings), head, {}, lambda outputs: logit(outputs) @ means.to(outputs)
    )
