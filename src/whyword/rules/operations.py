"""Describes one torch call on tensors that depend on the text, and tells its kind."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import torch
from torch import Tensor

Kind = Literal[
    "move",  # copies, drops or rearranges numbers
    "dense",  # x W + b
    "scale",  # times a constant
    "shift",  # plus a constant
    "add",  # the sum of two inputs
    "mix",  # any other linear map
    "activation",
    "product",  # of two inputs, element by element
    "matmul",  # of two inputs
    "softmax",
    "log_softmax",
    "layer_norm",
    "divisor",  # the inverse root of a mean square, as in an RMS norm
    "other",
]

_MOVES = frozenset(
    {
        *("view", "view_as", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "get"),
        *("transpose", "permute", "t", "movedim", "swapaxes", "expand", "expand_as", "repeat"),
        *("repeat_interleave", "getitem", "setitem", "gather", "index_select", "select", "narrow"),
        *("split", "chunk", "unbind", "cat", "concat", "stack", "pad", "roll", "flip", "where"),
        *("masked_fill", "contiguous", "clone", "copy", "to", "type", "type_as", "float", "double"),
        *("requires_grad", "dropout"),  # the model is in evaluation mode
    }
)
_ACTIVATIONS = frozenset({"relu", "gelu", "silu", "tanh", "mish", "elu", "leaky_relu", "hardswish"})


@dataclass(frozen=True)
class Operation:
    name: str
    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    output: Tensor
    is_activation: bool = False  # true for an activation module
    inputs: list[Tensor] = field(init=False)  # the operands that depend on the text

    def __post_init__(self) -> None:
        # `requires_grad` marks the inputs only during the forward pass, while the weights are frozen.
        object.__setattr__(self, "inputs", list(dependent([*self.args, *self.kwargs.values()])))

    @cached_property
    def kind(self) -> Kind:
        name, count = self.name, len(self.inputs)
        only_first = count == 1 and self.argument(0, "input") is self.inputs[0]
        if self.is_activation or name in _ACTIVATIONS:
            return "activation"
        if name in _MOVES:
            return "move"
        if name == "linear" and only_first:
            return "dense"
        if name == "addmm" and count == 1 and self.argument(1, "mat1") is self.inputs[0] and not self.kwargs:
            return "dense"
        if name in ("add", "radd", "sub", "rsub"):
            return "add" if count == 2 else "shift"
        if name in ("mul", "rmul"):
            return "product" if count == 2 else "scale"
        if name in ("matmul", "bmm", "mm", "einsum") and count <= 2:
            return "matmul" if count == 2 else "mix"
        if not only_first:
            return "other"
        if name == "neg" or (name in ("div", "truediv") and not self.kwargs.get("rounding_mode")):
            return "scale"
        if name == "square" or (name == "pow" and _is_two(self.argument(1, "exponent"))):
            return "product"
        if name in ("softmax", "log_softmax") and self.argument(1, "dim") in (-1, self.output.ndim - 1):
            return "softmax" if name == "softmax" else "log_softmax"
        if name == "layer_norm" and len(self.argument(1, "normalized_shape")) == 1:
            return "layer_norm"
        if name == "rsqrt" and self.output.shape[-1:] == (1,):
            return "divisor"
        return "mix" if name in ("sum", "mean", "conv1d") else "other"

    @property
    def weight(self) -> Tensor:
        """Returns a dense layer's weight, (outputs, inputs)."""
        weight: Tensor = self.argument(1, "weight") if self.name == "linear" else self.args[2].T
        return weight

    @property
    def bias(self) -> Tensor | None:
        bias: Tensor | None = self.argument(2, "bias") if self.name == "linear" else self.args[0]
        return bias

    def argument(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name, default)

    def pull_back(self, points: Sequence[Tensor], gradient: Tensor) -> tuple[Tensor, ...]:
        """Runs the operation's ordinary backward pass at `points` instead of its inputs."""
        if self.name == "matmul" and len(points) == 2 and _same_batch_shape(*points):
            return gradient @ points[1].mT, points[0].mT @ gradient  # without a second forward pass
        leaves = [point.detach().requires_grad_() for point in points]
        args, kwargs = self._operands(leaves)
        with torch.enable_grad():
            output = self.function(*args, **kwargs)
        return torch.autograd.grad(output, leaves, gradient)

    def cast(self, dtype: torch.dtype) -> Self:
        """Returns a detached copy in another precision. Call it only during the forward pass."""
        args, kwargs = self._operands([x.detach().to(dtype).requires_grad_() for x in self.inputs])
        return replace(self, args=args, kwargs=kwargs, output=self.output.detach().to(dtype))

    def _operands(self, inputs: Sequence[Tensor]) -> tuple[list[Any], dict[str, Any]]:
        remaining = iter(inputs)

        def placed(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(placed, value))
            return next(remaining) if any(value is x for x in self.inputs) else value

        return placed(list(self.args)), {name: placed(value) for name, value in self.kwargs.items()}


def dependent(value: Any) -> Iterator[Tensor]:
    """Yields the tensors that depend on the text, from a value or nested lists."""
    if isinstance(value, Tensor):
        if value.requires_grad:
            yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from dependent(item)


def _same_batch_shape(first: Tensor, second: Tensor) -> bool:
    return first.ndim > 2 and first.shape[:-2] == second.shape[:-2]


def _is_two(exponent: object) -> bool:
    return isinstance(exponent, int | float) and exponent == 2
