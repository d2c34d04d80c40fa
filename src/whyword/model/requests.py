"""The requests that a method sends to the engine, and the answers that it gets back."""

from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from whyword.model.head import Objective

T = TypeVar("T")
Progress = Callable[[int, int], None]  # rows done, rows in all
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Batch:
    """Rows for one forward call. The ids are always the text's own; only the embeddings are perturbed."""

    ids: Tensor  # (rows, tokens)
    types: Tensor | None  # (rows, tokens)
    embeddings: Tensor  # (rows, tokens, width)
    mask: Tensor | None = None  # (rows, tokens), False at padding; None without padding
    direction: Tensor | None = None  # as the embeddings, for a pass that scores a change of them
    marks: Tensor | None = None  # (rows, tokens), which tell the task what to read out
    # (rows, tokens, 2): what the lower layers, and the last one, add to the attention scores of each key.
    log_gates: Tensor | None = None
    prefix: "Prefix | None" = None
    skipped: int = 0  # how many first tokens of every row are the prefix's, and need not run again
    is_by_token: bool = False  # whether a language model is to give an output for each token

    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    def without_prefix(self) -> "Batch":
        rest: dict[str, Any] = {name: tensor[:, self.skipped :] for name, tensor in self.tensors().items()}
        return replace(self, **rest, prefix=None, skipped=0)


@dataclass(eq=False)
class Prefix:
    """The start of a text, with which many rows begin. A causal model computes its keys and values once."""

    row: Callable[[], Batch]
    shared: Indices  # for each row of a request, how many of its first tokens are the prefix's
    states: list[tuple[Tensor, Tensor]] = field(default_factory=list)  # each layer's keys and values
    is_kept: bool = False  # whether other requests use the same states, so that even one row gains by them


Scope = Callable[[Any], AbstractContextManager[None]]  # model -> a context around its own forward pass


class Network(Protocol):
    def __call__(self, batch: Batch, scope: Scope | None = None, any_form: bool = False, /) -> Tensor:
        """Returns the outputs of the batch, (rows, outputs).

        A scope sees the stock model's own operations. With `any_form`, it may see the fast encoder's instead.
        """


def join(blocks: Sequence[Batch]) -> Batch:
    """Stacks unpadded blocks, padding on the right."""
    if len(blocks) == 1:
        return blocks[0]
    length = max(block.ids.shape[1] for block in blocks)

    def stack(tensors: Sequence[Tensor]) -> Tensor:
        return torch.cat([pad(t, (0, 0) * (t.ndim - 2) + (0, length - t.shape[1])) for t in tensors])

    joined: dict[str, Any] = {name: stack([getattr(b, name) for b in blocks]) for name in blocks[0].tensors()}
    if any(block.ids.shape[1] < length for block in blocks):
        joined["mask"] = stack([torch.ones_like(block.ids, dtype=torch.bool) for block in blocks])
    return replace(blocks[0], **joined)


@dataclass(frozen=True)
class Pass:
    """A way to run a batch that gives more than logits. Rows share a batch only if their passes are equal."""

    forward: ClassVar[int] = 1  # the forward passes that one row costs
    spans_direction: ClassVar[bool] = False  # whether it reads the objective all along the batch's direction

    @property
    def backward(self) -> int:
        return 1

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        """Returns the logits, then any number of results (rows, tokens, ...).

        The batch's embeddings require a gradient.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class Inquiry:
    """Asks for the results of a pass, each summed over the rows with these weights."""

    procedure: Pass
    objective: Objective
    weights: Tensor  # (rows,), or (rows, sums) for several sums at once


@dataclass(frozen=True, eq=False)
class Request:
    """Rows to run. They are built only when a batch has room, so that their number costs no memory.

    `build` gets the indices of rows of one length. It must give the same row for an index every time,
    because a batch that runs out of memory is built again in parts.
    """

    lengths: Indices
    build: Callable[[Indices], Any]  # gives a Batch, or a list of texts for a model that reads only those
    inquiry: Inquiry | None = None
    prefix: Prefix | None = None


@dataclass
class Answer:
    logits: Tensor  # (rows, outputs), float64 on the CPU
    totals: tuple[Tensor, ...] = ()  # for an inquiry, each (tokens, ...) or (sums, tokens, ...)
    seconds: float = 0.0


Requests = Generator[Request, Answer, T]
