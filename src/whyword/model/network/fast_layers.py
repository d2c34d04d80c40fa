"""The arithmetic of the fast encoder's layers."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from whyword.model.network import gating
from whyword.model.network.gating import SHUT

FeedForward = Callable[[nn.Linear, nn.Module, nn.Linear, Tensor], Tensor]  # up, activation, down, inputs


class Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    merge: nn.Linear
    up: nn.Linear
    down: nn.Linear
    activation: nn.Module
    attention_norm: nn.Module
    output_norm: nn.Module


class _Packing(NamedTuple):
    """Removes the padding for the dense layers, which see one long row, and restores it for attention."""

    shape: torch.Size  # (rows, tokens)
    real: Tensor | None

    @classmethod
    def of(cls, hidden: Tensor, mask: Tensor | None) -> Self:
        return cls(hidden.shape[:2], None if mask is None else mask.flatten().nonzero()[:, 0])

    def pack(self, padded: Tensor) -> Tensor:
        return padded if self.real is None else padded.flatten(0, 1).index_select(0, self.real)[None]

    def unpack(self, packed: Tensor) -> Tensor:
        if self.real is None:
            return packed
        padded = packed.new_zeros(self.shape.numel(), packed.shape[-1])
        return padded.index_copy_(0, self.real, packed[0]).view(*self.shape, -1)


def first_position(
    layers: Sequence[Layer],
    hidden: Tensor,
    mask: Tensor | None,
    log_gates: Tensor | None,
    heads: int,
    watched: bool,
    feed_forward: FeedForward,
) -> Tensor:
    """Returns the last layer's output at the first position, (rows, 1, width).

    A `watched` pass uses only operations for which the relevance methods have rules.
    """

    def finish(layer: Layer, hidden: Tensor, context: Tensor) -> Tensor:
        hidden = layer.attention_norm(layer.merge(context) + hidden)
        output: Tensor = layer.output_norm(
            feed_forward(layer.up, layer.activation, layer.down, hidden) + hidden
        )
        return output

    *lower, last = layers
    mix: Callable[..., Tensor] = _unfused_attention if watched else scaled_dot_product_attention
    keys = last_keys = mask  # either which keys are present, or what to add to their scores
    if log_gates is not None:
        # Nothing reads a shut token, so the dense layers skip it as they skip padding.
        mask, mix = (log_gates[..., 0] > SHUT) & (True if mask is None else mask), _gated_attention
        keys, last_keys = log_gates.to(hidden.dtype).masked_fill(~mask[..., None], SHUT).unbind(-1)
    packing = _Packing.of(hidden, None if watched else mask)
    hidden = packing.pack(hidden)
    for layer in lower:
        project = _project_distinct if layer is lower[0] and not watched else _project
        parts = map(packing.unpack, project(layer, hidden))
        hidden = finish(layer, hidden, packing.pack(_attend(parts, keys, heads, mix)))
    hidden = packing.unpack(hidden)
    return finish(last, hidden[:, :1], _attend_from_first(last, hidden, last_keys, heads))


def _project(layer: Layer, hidden: Tensor) -> Sequence[Tensor]:
    """Returns the queries, keys and values."""
    return layer.query(hidden), layer.key(hidden), layer.value(hidden)


def _project_distinct(layer: Layer, hidden: Tensor) -> Sequence[Tensor]:
    """Projects each distinct vector once. In the first layer, masked copies of a text repeat most."""
    if hidden.requires_grad or hidden.device.type != "cpu":  # a GPU would wait longer for `unique`
        return _project(layer, hidden)
    tokens = hidden.flatten(0, 1)
    sums, groups = tokens[:, :8].sum(dim=-1, dtype=torch.float64).unique(return_inverse=True)
    distinct = tokens[torch.empty(len(sums), dtype=torch.long).scatter_(0, groups, torch.arange(len(tokens)))]
    if len(distinct) == len(tokens) or not torch.equal(distinct[groups], tokens):
        return _project(layer, hidden)
    return [part.index_select(0, groups).view(*hidden.shape[:2], -1) for part in _project(layer, distinct)]


def _attend(parts: Iterable[Tensor], mask: Tensor | None, heads: int, mix: Callable[..., Tensor]) -> Tensor:
    query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in parts)
    context = mix(query, key, value, None if mask is None else mask[:, None, None])
    return context.transpose(1, 2).flatten(2)


def _unfused_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """Computes attention step by step, since fused attention would hide its operations from a scope."""
    return _weights(query * query.shape[-1] ** -0.5 @ key.mT, mask) @ value


def _gated_attention(query: Tensor, key: Tensor, value: Tensor, log_gates: Tensor) -> Tensor:
    is_long = key.shape[-2] >= gating.TOKENS_WORTH_FUSED_GATES
    return (gating.fused_attention if is_long else _unfused_attention)(query, key, value, log_gates)


def _weights(scores: Tensor, keys: Tensor | None) -> Tensor:
    if keys is not None:
        scores = scores + keys if keys.is_floating_point() else scores.masked_fill(~keys, -torch.inf)
    return scores.softmax(dim=-1)


def _attend_from_first(layer: Layer, hidden: Tensor, mask: Tensor | None, heads: int) -> Tensor:
    """Computes attention for the first position alone, without projecting any token to a key or a value.

    q.(Wk x + bk) is (Wk' q).x plus a constant that the softmax ignores. The weights add up to 1,
    so their mix of (Wv x + bv) is Wv times their mix of x, plus bv.
    """
    query = layer.query(hidden[:, 0]).unflatten(-1, (heads, -1))  # (rows, heads, head width)
    key_weight, value_weight = (part.weight.unflatten(0, (heads, -1)) for part in (layer.key, layer.value))
    folded = torch.einsum("rhd,hdw->rhw", query * query.shape[-1] ** -0.5, key_weight)
    weights = _weights(folded @ hidden.mT, None if mask is None else mask[:, None])  # (rows, heads, tokens)
    context = torch.einsum("rhw,hdw->rhd", weights @ hidden, value_weight)
    return (context.flatten(1) + layer.value.bias)[:, None]
