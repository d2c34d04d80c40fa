"""What a method asks of the model, and what it gets back."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from whyword.model.head import Objective

T = TypeVar("T")
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Batch:
    """Rows for one forward call. The ids are always the text's own; only the embeddings are perturbed."""

    ids: Tensor  # (rows, tokens)
    types: Tensor | None  # (rows, tokens)
    embeddings: Tensor  # (rows, tokens, width)
    mask: Tensor | None = None  # (rows, tokens), False at padding; None without padding


Network = Callable[[Batch], Tensor]  # -> logits (rows, labels)


def join(blocks: Sequence[Batch]) -> Batch:
    """Stacks unpadded blocks, padding on the right."""
    if len(blocks) == 1:
        return blocks[0]
    length = max(block.ids.shape[1] for block in blocks)

    def stack(tensors: Sequence[Tensor]) -> Tensor:
        return torch.cat([pad(t, (0, 0) * (t.ndim - 2) + (0, length - t.shape[1])) for t in tensors])

    types = [block.types for block in blocks if block.types is not None]
    ragged = any(block.ids.shape[1] < length for block in blocks)
    return Batch(
        ids=stack([block.ids for block in blocks]),
        types=stack(types) if types else None,
        embeddings=stack([block.embeddings for block in blocks]),
        mask=stack([torch.ones_like(block.ids, dtype=torch.bool) for block in blocks]) if ragged else None,
    )


@dataclass(frozen=True)
class Derivative:
    """Asks for the sum over the rows of weight times the objective's gradient at the embeddings."""

    objective: Objective
    weights: Tensor  # (rows,)


@dataclass(frozen=True, eq=False)
class Request:
    """Rows that are built only when a batch has room for them, so that their number costs no memory.

    `build` gets the indices of rows of one length. It must give the same row for an index every time,
    because a batch that runs out of memory is built again in parts.
    """

    lengths: Indices
    build: Callable[[Indices], Batch]
    derivative: Derivative | None = None


@dataclass
class Answer:
    logits: Tensor  # (rows, labels), float64 on the CPU
    gradient: Tensor | None = None  # (tokens, width)
    seconds: float = 0.0


Requests = Generator[Request, Answer, T]
