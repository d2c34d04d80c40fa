"""Replaces an operation's backward pass without changing its output."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from whyword.errors import UnsupportedError
from whyword.model.network.borrowing import precise
from whyword.rules.operations import Operation

Rules = Callable[[Operation], Tensor]  # returns the tensor that replaces the operation's output
Backward = Callable[[Tensor], Sequence[Tensor | None]]  # the output's gradient -> each input's gradient


class _Rerouted(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, backward: Backward, output: list[Tensor], guarded: bool, *inputs: Tensor) -> Tensor:
        ctx.rule = backward
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*(inputs if guarded else ()))
        ctx.count = len(inputs)
        return output[0].clone() if guarded else output[0]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        _ = ctx.saved_tensors  # raises if one of them was changed in place
        return None, None, None, *([None] * ctx.count if gradients[0] is None else ctx.rule(gradients[0]))


def with_backward(
    output: Tensor, inputs: Sequence[Tensor], backward: Backward, guarded: bool = True
) -> Tensor:
    """Returns `output` with a new backward pass. Keep `guarded` if that pass reads the output or inputs,
    to protect them from in-place changes.
    """
    # The list makes autograd treat the output as a new tensor, not as a view of an operand.
    rerouted: Tensor = _Rerouted.apply(backward, [output.detach()], guarded, *inputs)  # type: ignore[no-untyped-call]
    return rerouted


def scaled(output: Tensor, factor: Tensor | float) -> Tensor:
    """Returns `output`, with its gradient multiplied by `factor`."""
    return with_backward(output, [output], lambda gradient: [gradient * factor], guarded=False)


def no_rule(operation: Operation) -> UnsupportedError:
    what = {
        "product": " between two activations",
        "add": " outside a residual connection",
        "mix": " as a linear map outside a dense layer",
    }.get(operation.kind, "")
    return UnsupportedError(f"it has no rule for the operation {operation.name!r}{what}")


def require_full_precision(operation: Operation) -> None:
    if operation.output.dtype not in (torch.float32, torch.float64):
        raise UnsupportedError(
            f"it divides by small numbers, which {operation.output.dtype} cannot hold",
            "Load the model in float32",
        )


def centred(values: Tensor) -> Tensor:
    return values - values.mean(dim=-1, keepdim=True)


def norm_parts(operation: Operation, values: Tensor) -> tuple[Tensor, Tensor]:
    """Returns a LayerNorm's centred values and its inverse standard deviation."""
    deviations = centred(precise(values.detach()))
    variance = deviations.square().mean(dim=-1, keepdim=True)
    return deviations, (variance + operation.argument(4, "eps", 1e-5)).rsqrt()


def norm_weight(operation: Operation) -> Tensor | float:
    weight: Tensor | None = operation.argument(2, "weight")
    return 1.0 if weight is None else weight
