"""Dense layers that call oneDNN, which on an x86 CPU multiplies a few rows much faster than the default."""

import platform
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

_IS_AVAILABLE = (
    platform.machine().lower() in ("x86_64", "amd64")
    and torch.backends.mkldnn.is_available()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)


def serves(hidden: Tensor) -> bool:
    is_plain = hidden.device.type == "cpu" and hidden.dtype == torch.float32
    return _IS_AVAILABLE and is_plain and bool(torch.backends.mkldnn.enabled)


class Dense(NamedTuple):
    """Stands in for an `nn.Linear` whose weights need no gradient. It copies neither of them."""

    weight: Tensor
    bias: Tensor | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _Product.apply(inputs, self.weight, self.bias)  # type: ignore[no-untyped-call]
        return outputs


class DenseLayers(TorchFunctionMode):
    """Sends the dense layers of a stock model with frozen weights to oneDNN."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        if func is nn.functional.linear and not kwargs:
            inputs, weight = args[:2]
            if type(weight) is nn.Parameter and weight.ndim == 2 and serves(weight) and serves(inputs):
                return Dense(*args[1:])(inputs)
        return func(*args, **(kwargs or {}))


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.weight = weight
        return _linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _linear(gradient, context.weight.T, None), None, None


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")
    return outputs
