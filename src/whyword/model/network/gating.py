"""Gates on the stock model. A token's gate, from 0 to 1, scales the attention that every layer pays to it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from whyword.errors import UnsupportedError
from whyword.model.network.borrowing import eager_attention, keeping_precision, replacing_output
from whyword.model.network.stored_keys import States, attention_after, begins_with
from whyword.model.requests import Batch

# Stands for the logarithm of 0. It is finite, so that a token that sees only shut ones gives no NaN.
SHUT = -1e4
TOKENS_WORTH_FUSED_GATES = 128  # in a row
_TOKENS_IN_A_BLOCK = 32
# In the outputs of transformers, and in the features of sentence-transformers.
_KEYS_OF_STATES = frozenset(
    {"last_hidden_state", "hidden_states", "token_embeddings", "all_layer_embeddings"}
)


class _GatedAttention(TorchFunctionMode):
    """Adds the gates' logarithms to the keys' scores, in each attention whose keys are the row's tokens."""

    def __init__(self, log_gates: Tensor, depth: int, has_two_stacks: bool, stored: States) -> None:
        super().__init__()
        self._stored, self._skipped = stored, stored[0][0].shape[2] if stored else 0
        self._log_gates, self._depth, self._has_two_stacks, self.layers = log_gates, depth, has_two_stacks, 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        if name == "softmax" and args and args[0].ndim == 4:
            if (added := self._next(len(args[0]), *args[0].shape[2:])) is not None:
                args = (args[0] + added.to(args[0]), *args[1:])
        elif name == "scaled_dot_product_attention" and len(args) == 3 and args[0].ndim == 4:
            query, key, value = args
            if (added := self._next(len(query), query.shape[2], key.shape[2])) is not None:
                for stored in self._stored[self.layers - 1 : self.layers]:
                    if begins_with(key, value, stored):
                        return attention_after(stored, query, key, value, added.to(key.device), **kwargs)
                return fused_attention(query, key, value, added.to(key), **kwargs)
        return func(*args, **keeping_precision(func, args, kwargs))

    def _next(self, rows: int, queries: int, keys: int) -> Tensor | None:
        """Returns what the next attention adds to its scores, (rows, 1, 1, keys), or None for nothing."""
        in_decoder = self._has_two_stacks and self.layers >= self._depth
        has_the_rows_keys = (rows, keys) == self._log_gates.shape[:2]
        if not in_decoder and not (has_the_rows_keys and queries == keys - self._skipped):
            return None
        self.layers += 1
        lower, last = self._log_gates.unbind(-1)
        if not in_decoder:
            return (last if self.layers >= self._depth and not self._has_two_stacks else lower)[:, None, None]
        # A decoder's layer attends to its own tokens and then to the encoder's, which counts as "last".
        added = shifted_right(lower) if (self.layers - self._depth) % 2 else last
        return added[:, None, None] if has_the_rows_keys else None


def fused_attention(query: Tensor, key: Tensor, value: Tensor, log_gates: Tensor, **options: Any) -> Tensor:
    """Fused attention gives its mask no gradient, so the gates travel as a part of the keys."""
    scale = options.pop("scale", None) or query.shape[-1] ** -0.5
    gates = pad(log_gates.mT, (0, 7)).expand(*key.shape[:-1], -1)  # kernels want a multiple of 8
    extended = pad(query, (0, 8), value=1 / scale), torch.cat([key, gates], dim=-1), pad(value, (0, 8))
    return scaled_dot_product_attention(*extended, scale=scale, **options)[..., : value.shape[-1]]


@contextmanager
def gated(model: Any, log_gates: Tensor, stored: States) -> Iterator[None]:
    """Applies gates (rows, tokens, 2) to the model's attention. The first tokens' states may be `stored`."""
    config = model.config.get_text_config()
    mode = _GatedAttention(log_gates, _depth(model), getattr(config, "is_encoder_decoder", False), stored)
    # Fused attention keeps no matrix over all pairs of tokens for the backward pass.
    is_fused = log_gates.shape[1] >= TOKENS_WORTH_FUSED_GATES and config._attn_implementation == "sdpa"
    with (
        torch.compiler.set_stance("force_eager"),
        nullcontext() if is_fused else eager_attention(model),
        mode,
    ):
        yield
    require_softmax_in_every_layer(model, mode.layers)


def require_softmax_in_every_layer(model: Any, found: int) -> None:
    if found < (depth := _depth(model)):
        raise UnsupportedError(
            f"it needs a softmax over all pairs of tokens in every layer, and {found} of {depth} "
            "layers show one"
        )


def _depth(model: Any) -> int:
    return getattr(model.config.get_text_config(), "num_hidden_layers", 1)


def pooling_gated(model: Any, batch: Batch, reads_one_token: bool) -> AbstractContextManager[object]:
    """Applies the batch's gates to the hidden states, which a head may pool without any attention."""
    if batch.log_gates is None:
        return nullcontext()
    log_gates, has_two_stacks = batch.log_gates[..., 1], getattr(model.config, "is_encoder_decoder", False)
    gates = (shifted_right(log_gates) if has_two_stacks else log_gates).exp()
    gates = gates if batch.mask is None else gates * batch.mask

    def gate(states: Tensor) -> Tensor:
        if states.shape[:-1] != gates.shape:
            raise UnsupportedError("it needs a hidden state for each token")
        return (from_last_open if reads_one_token else _from_mean)(states, gates.to(states.device))

    return replacing_states(model, gate)


def replacing_states(model: Any, change: Callable[[Tensor], Tensor]) -> AbstractContextManager[object]:
    """Changes the hidden states that the model's body hands to its head, of the last layer or of all."""

    def changed(output: Any) -> Any:
        if isinstance(output, tuple):
            return change(output[0]), *output[1:]
        if not isinstance(output, dict):
            raise UnsupportedError("it needs a hidden state for each token")
        for key in _KEYS_OF_STATES & output.keys():
            states = output[key]
            output[key] = change(states) if isinstance(states, Tensor) else tuple(map(change, states))
        return output

    return replacing_output(model.base_model, changed)


def shifted_right(log_gates: Tensor) -> Tensor:
    """Returns the gates of a classifier's decoder, which reads a start token and then the text again."""
    return pad(log_gates[:, :-1], (1, 0))


def _from_mean(hidden: Tensor, gates: Tensor) -> Tensor:
    """Moves each state towards the gated mean as its gate shuts, so a head that averages gets that mean."""
    states, weights = hidden.to(gates.dtype), gates[..., None]
    mean = (weights * states).sum(dim=1, keepdim=True) / weights.sum(dim=1, keepdim=True).clamp(min=1e-30)
    return torch.lerp(mean, states, weights).to(hidden.dtype)


def from_last_open(hidden: Tensor, gates: Tensor) -> Tensor:
    """Moves each state towards the one before it as its gate shuts, so a head reads the last open token."""
    gates = pad(gates[:, 1:], (1, 0), value=1.0)  # nothing comes before the first token
    return _running_sums(hidden.to(gates.dtype) * gates[..., None], 1 - gates).to(hidden.dtype)


def _running_sums(added: Tensor, kept: Tensor) -> Tensor:
    """Returns s (rows, tokens, width) with s[t] = kept[t] s[t - 1] + added[t], in linear time and memory.

    One matrix product gives the sums within each block of tokens. The blocks' last sums follow the same rule.
    """
    tokens = kept.shape[1]
    size = min(tokens, _TOKENS_IN_A_BLOCK)
    added = pad(added, (0, 0, 0, -tokens % size)).unflatten(1, (-1, size))
    kept = pad(kept, (0, -tokens % size)).unflatten(1, (-1, size))
    is_later = torch.ones(size, size, dtype=torch.bool, device=kept.device).tril(-1)
    sums = torch.where(is_later, kept[..., None], 1).cumprod(dim=-2).tril() @ added
    if tokens > size:
        carried = kept.cumprod(dim=-1)
        ends = _running_sums(sums[:, :, -1], carried[:, :, -1])
        sums = sums + carried[..., None] * pad(ends[:, :-1], (0, 0, 1, 0))[:, :, None]
    return sums.flatten(1, 2)[:, :tokens]
