"""Shrinks a row's gradient for the weights of all dense layers to a few thousand numbers, its *sketch*.

A dense layer's gradient is the sum over the tokens of d x', where x is the layer's input and d the gradient
at its output. The sketch adds up (P d)(Q x)' over the tokens and the layers, with random signs in P and Q,
so the gradient itself is never formed. The expected product of two sketches is that of the two gradients.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from whyword.model.head import Objective
from whyword.model.network.autograd import total
from whyword.model.network.borrowing import precise
from whyword.model.requests import Batch, Network, Pass

SIDE = 64  # the rows of P and of Q. A sketch has the square of this many numbers

Watcher = Callable[[int, Tensor, Tensor], Tensor]  # a layer's number, input and output -> its output


def dense_layers(model: nn.Module) -> list[nn.Module]:
    """Returns the model's dense layers. GPT-2 calls them Conv1D."""
    return [
        each for each in model.modules() if isinstance(each, nn.Linear) or type(each).__name__ == "Conv1D"
    ]


@contextmanager
def watching(watcher: Watcher, model: nn.Module) -> Iterator[None]:
    """Passes each output of a dense layer through the watcher, in this thread only."""
    thread = threading.get_ident()

    def hook(number: int, _layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor | None:
        return watcher(number, inputs[0], output) if threading.get_ident() == thread else None

    with ExitStack() as stack:
        for number, layer in enumerate(dense_layers(model)):
            stack.enter_context(layer.register_forward_hook(partial(hook, number)))
        yield


@dataclass(eq=False)
class Projection:
    """The matrices P and Q of each layer. They are the same on every machine, and are made on first use."""

    _matrices: dict[tuple[int, bool], Tensor] = field(default_factory=dict, repr=False)

    def __call__(self, layer: int, values: Tensor, at_output: bool) -> Tensor:
        """Projects the last axis of the layer's inputs, or of the gradients at its outputs."""
        values, key = precise(values.detach()), (layer, at_output)
        if key not in self._matrices:
            # NumPy promises the same numbers in all versions only for this older generator.
            signs = np.random.RandomState(key).randint(2, size=(values.shape[-1], SIDE), dtype=np.int8)
            self._matrices[key] = torch.from_numpy(2 * signs - 1).to(values) / SIDE**0.5
        return values @ self._matrices[key]


@dataclass(frozen=True)
class Sketch(Pass):
    """The sketch of the objective's gradient, (rows, 1, SIDE * SIDE).

    A row that has a number of its own in `alone` shares no batch.
    """

    projection: Projection
    alone: int | None = None

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        rows = len(batch.ids)
        sketches = batch.embeddings.new_zeros(rows, SIDE, SIDE)
        zero = batch.embeddings.new_zeros((), requires_grad=True)

        def watcher(layer: int, inputs: Tensor, outputs: Tensor) -> Tensor:
            if rows > 1 and len(inputs) != rows:  # the engine then runs each row alone
                raise RuntimeError("A dense layer does not keep the rows of a batch apart")
            projected = self.projection(layer, inputs, at_output=False).reshape(rows, -1, SIDE)

            def add(gradient: Tensor) -> None:
                slopes = self.projection(layer, gradient, at_output=True).reshape(rows, -1, SIDE)
                sketches.add_((slopes.mT @ projected).to(sketches))

            # The backward pass must also reach a layer that reads only positions, and not the text.
            outputs = outputs if outputs.requires_grad else outputs + zero.to(outputs)
            outputs.register_hook(add)
            return outputs

        logits = network(batch, partial(watching, watcher))
        torch.autograd.grad(total(objective, logits), [batch.embeddings, zero], allow_unused=True)
        return logits, sketches.view(rows, 1, -1)


@dataclass(frozen=True)
class RowsApart(Pass):
    """1 if the first axis of every dense layer's input counts the rows, and otherwise 0, (rows, 1).

    It does not in XLNet, which puts the tokens first, or in DeBERTa, whose rows share projected positions.
    """

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        sizes = set()

        def watcher(_layer: int, inputs: Tensor, outputs: Tensor) -> Tensor:
            sizes.add(len(inputs))
            return outputs

        logits = network(batch, partial(watching, watcher))
        return logits, torch.full((len(logits), 1), float(len(logits) > 1 and sizes == {len(logits)}))
