"""Runs a float32 model's forward pass in float64, without a second copy of its weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from whyword.rules.operations import dependent

# Any other operation follows the type of its widest operand.
_WIDENED = frozenset({"add", "linear", "addmm", "matmul", "bmm", "einsum", "layer_norm"})


class Widened(TorchFunctionMode):
    """Enter it before the scope of a set of rules, so that they see the weights as they are."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__name__", "").strip("_") in _WIDENED and _makes_a_new_activation(func, args):
            return func(*map(_wide, args), **{name: _wide(value) for name, value in kwargs.items()})
        return func(*args, **kwargs)


def has_float64(device: torch.device) -> bool:
    return device.type != "mps"


def _makes_a_new_activation(func: Callable[..., Any], args: tuple[Any, ...]) -> bool:
    in_place = func.__name__.endswith("_") and not func.__name__.endswith("__")
    return not in_place and any(has_float64(x.device) for x in dependent(args))


def _wide(value: Any) -> Any:
    return value.double() if isinstance(value, Tensor) and value.dtype == torch.float32 else value
