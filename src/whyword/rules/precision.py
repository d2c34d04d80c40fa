"""Runs a float32 model's forward pass in float64, without a second copy of its weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from whyword.rules.operations import dependent

# Any other operation takes the type of its widest operand.
_WIDENED = frozenset({"add", "linear", "addmm", "matmul", "bmm", "einsum", "layer_norm"})


class Scratch:
    """A reused buffer for one weight matrix. Allocating one takes as long as a short text's product."""

    def __init__(self, dtype: torch.dtype) -> None:
        self._memory = torch.empty(0, dtype=dtype)

    def like(self, weight: Tensor) -> Tensor:
        if len(self._memory) < weight.numel() or self._memory.device != weight.device:
            self._memory = self._memory.new_empty(weight.numel(), device=weight.device)
        return self._memory[: weight.numel()].view(weight.shape)


class Widened:
    """Calls torch functions in float64.

    The rules must replace every linear layer's backward pass, since the next overwrites its float64 weight.
    """

    def __init__(self) -> None:
        self._scratch = Scratch(torch.float64)

    def __call__(self, func: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        name = getattr(func, "__name__", "").strip("_")
        if name not in _WIDENED or not _makes_a_new_activation(func, args):
            return func(*args, **kwargs)
        if name == "linear" and len(args) > 1 and not args[1].requires_grad:
            args = args[0], self._scratch.like(args[1]).copy_(args[1]), *args[2:]
        return func(*map(_wide, args), **{key: _wide(value) for key, value in kwargs.items()})


def has_float64(device: torch.device) -> bool:
    return device.type != "mps"


def _makes_a_new_activation(func: Callable[..., Any], args: tuple[Any, ...]) -> bool:
    in_place = func.__name__.endswith("_") and not func.__name__.endswith("__")
    return not in_place and any(has_float64(x.device) for x in dependent(args))


def _wide(value: Any) -> Any:
    return value.double() if isinstance(value, Tensor) and value.dtype == torch.float32 else value
