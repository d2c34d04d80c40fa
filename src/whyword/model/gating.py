"""Gates on the stock model. A token's gate, from 0 to 1, scales the attention that every layer pays to it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from whyword.errors import UnsupportedError
from whyword.model.borrowing import eager_attention, keeping_precision
from whyword.model.requests import Batch

# Stands for the logarithm of 0. It is finite, so that a token that sees only shut ones gives no NaN.
SHUT = -1e4
_REMEDY = "Use smoothgrad_x_input or shapley"


class _GatedSoftmax(TorchFunctionMode):
    """Adds the gates' logarithms to the keys' scores in each softmax over all pairs of tokens."""

    def __init__(self, log_gates: Tensor, depth: int) -> None:
        super().__init__()
        self._log_gates, self._depth, self.layers = log_gates, depth, 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        rows, tokens, _ = self._log_gates.shape
        is_softmax = getattr(func, "__name__", "") == "softmax" and args
        if is_softmax and args[0].shape[:1] + args[0].shape[2:] == (rows, tokens, tokens):
            self.layers += 1
            own = self._log_gates[:, None, None, :, int(self.layers >= self._depth)]
            args = (args[0] + own.to(args[0].dtype), *args[1:])
        return func(*args, **keeping_precision(func, args, kwargs or {}))


@contextmanager
def gated(model: Any, batch: Batch) -> Iterator[None]:
    """Applies the batch's gates to the model's attention, and to the hidden states that its head reads."""
    assert batch.log_gates is not None
    depth, thread = getattr(model.config.get_text_config(), "num_hidden_layers", 1), threading.get_ident()
    mode, gates = _GatedSoftmax(batch.log_gates, depth), batch.log_gates[..., 1].exp()
    gates = gates if batch.mask is None else gates * batch.mask
    is_causal = any(getattr(module, "is_causal", False) is True for module in model.modules())

    def gate_output(_module: nn.Module, _inputs: object, output: Any) -> Any:
        if threading.get_ident() != thread:
            return output
        if output[0].shape[:-1] != gates.shape:
            raise UnsupportedError("it needs a hidden state for each token", _REMEDY)
        hidden = (_from_last_open if is_causal else _from_mean)(output[0].to(gates.dtype), gates)
        if isinstance(output, tuple):
            return hidden.to(output[0].dtype), *output[1:]
        output.last_hidden_state = hidden.to(output[0].dtype)
        return output

    with (
        torch.compiler.set_stance("force_eager"),
        eager_attention(model),
        model.base_model.register_forward_hook(gate_output),
        mode,
    ):
        yield
    if mode.layers < depth:
        raise UnsupportedError(
            f"it needs a softmax over all pairs of tokens in every layer, and {mode.layers} of {depth} "
            "layers show one",
            _REMEDY,
        )


def _from_mean(hidden: Tensor, gates: Tensor) -> Tensor:
    """Moves each state towards the gated mean as its gate shuts, so a head that averages gets that mean."""
    weights = gates[..., None]
    mean = (weights * hidden).sum(dim=1, keepdim=True) / weights.sum(dim=1, keepdim=True).clamp(min=1e-30)
    return torch.lerp(mean, hidden, weights)


def _from_last_open(hidden: Tensor, gates: Tensor) -> Tensor:
    """Moves each state towards the one before it as its gate shuts, so a head reads the last open token."""
    states = [hidden[:, 0]]
    for state, gate in zip(hidden.unbind(1)[1:], gates.unbind(1)[1:], strict=True):
        states.append(torch.lerp(states[-1], state, gate[:, None]))
    return torch.stack(states, dim=1)
