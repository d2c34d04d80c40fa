"""The BERT family's forward pass with less work, over the stock model's own weights."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention

from whyword.model.requests import Batch, Scope
from whyword.model.scope import swapped

_TOKENS_WORTH_FUSING = 256  # with fewer, joining the weights takes longer than it saves


class _Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    merge: nn.Linear
    up: nn.Linear
    down: nn.Linear
    activation: nn.Module
    attention_norm: nn.Module
    output_norm: nn.Module


@dataclass(frozen=True)
class _Layout:
    """Where an architecture keeps its layers, and their parts in the order of `_Layer`."""

    layers: str = "encoder.layer"
    parts: str = (
        "attention.self.query attention.self.key attention.self.value attention.output.dense "
        "intermediate.dense output.dense intermediate.intermediate_act_fn "
        "attention.output.LayerNorm output.LayerNorm"
    )
    head: Callable[[Any, Tensor], Tensor] = lambda model, pooled: model.classifier(pooled)


_LAYOUTS = {
    "BertForSequenceClassification": _Layout(
        head=lambda model, pooled: model.classifier(model.bert.pooler(pooled))
    ),
    "DistilBertForSequenceClassification": _Layout(
        layers="transformer.layer",
        parts="attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
        "ffn.lin1 ffn.lin2 ffn.activation sa_layer_norm output_layer_norm",
        head=lambda model, pooled: model.classifier(model.pre_classifier(pooled[:, 0]).relu()),
    ),
    "ElectraForSequenceClassification": _Layout(),
    "RobertaForSequenceClassification": _Layout(),
    "XLMRobertaForSequenceClassification": _Layout(),
}


class _Packing(NamedTuple):
    """Dense layers see only the real tokens, as one long row. Attention alone needs the padding."""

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


@dataclass(frozen=True)
class Fast:
    """Keeps no copy of any weight, so it cannot go stale when the model is trained or moved."""

    model: Any
    layout: _Layout
    layers: list[_Layer]
    modules: list[nn.Module]

    @classmethod
    def of(cls, model: Any) -> Self | None:
        """None unless the model is a plain member of the family."""
        layout = _LAYOUTS.get(type(model).__name__)
        if layout is None or not type(model).__module__.startswith("transformers."):
            return None
        try:
            parts = attrgetter(*layout.parts.split())
            layers = [_Layer(*parts(layer)) for layer in attrgetter(layout.layers)(model.base_model)]
        except AttributeError:
            return None
        if not layers or any(type(part) is not nn.Linear for layer in layers for part in layer[:6]):
            return None
        return cls(model, layout, layers, list(model.modules()))

    def applies(self) -> bool:
        """False once the model has a replaced module, a hook that would be skipped, or half precision."""
        return (
            self.model.dtype in (torch.float32, torch.float64)
            and list(self.model.modules()) == self.modules
            and not any(map(_customised, self.modules))
        )

    def __call__(self, batch: Batch, scope: Scope | None = None) -> Tensor:
        base, heads = self.model.base_model, self.model.config.num_attention_heads
        types = {} if batch.types is None else {"token_type_ids": batch.types}
        mix = _spelled_out if scope else scaled_dot_product_attention
        with swapped(self.model, batch), scope(self.model) if scope else nullcontext():
            hidden = base.embeddings(input_ids=batch.ids, **types)  # (rows, tokens, width)
            if hasattr(base, "embeddings_project"):
                hidden = base.embeddings_project(hidden)
            *lower, last = self.layers
            # A scope's rules know dense layers and attention, but no packing.
            packing = _Packing.of(hidden, None if scope else batch.mask)
            hidden = packing.pack(hidden)
            for layer in lower:
                project = _project_distinct if layer is lower[0] and not scope else _project
                parts = map(packing.unpack, project(layer, hidden))
                hidden = _finish(layer, hidden, packing.pack(_attend(parts, batch.mask, heads, mix)))
            hidden = packing.unpack(hidden)
            pooled = _finish(last, hidden[:, :1], _attend_from_first(last, hidden, batch.mask, heads))
            # A last operation, so that a scope sees where the logits came from.
            return self.layout.head(self.model, pooled).clone()


def _customised(module: nn.Module) -> bool:
    tables = (
        module._forward_hooks,
        module._forward_pre_hooks,
        module._backward_hooks,
        module._backward_pre_hooks,
    )
    # The hooks that transformers installs only record outputs.
    return "forward" in vars(module) or any(
        not getattr(hook, "__module__", "").startswith("transformers.")
        for table in tables
        for hook in table.values()
    )


def _project(layer: _Layer, hidden: Tensor) -> Sequence[Tensor]:
    """The queries, keys and values."""
    parts = layer.query, layer.key, layer.value
    if hidden.shape[:-1].numel() < _TOKENS_WORTH_FUSING:
        return [part(hidden) for part in parts]
    fused = linear(hidden, torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts]))
    return fused.chunk(3, dim=-1)


def _project_distinct(layer: _Layer, hidden: Tensor) -> Sequence[Tensor]:
    """Before any attention, the copies of a text hold each position in two forms, kept and masked."""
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


def _spelled_out(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """Fused attention would hide its products and its softmax from a scope."""
    return _weights(query * query.shape[-1] ** -0.5 @ key.mT, mask) @ value


def _weights(scores: Tensor, mask: Tensor | None) -> Tensor:
    return (scores if mask is None else scores.masked_fill(~mask, -torch.inf)).softmax(dim=-1)


def _attend_from_first(layer: _Layer, hidden: Tensor, mask: Tensor | None, heads: int) -> Tensor:
    """Attention for the pooled position alone, without projecting any token to a key or a value.

    q.(Wk x + bk) is (Wk' q).x plus a constant that the softmax ignores. The weights add up to 1,
    so their mix of (Wv x + bv) is Wv times their mix of x, plus bv.
    """
    query = layer.query(hidden[:, 0]).unflatten(-1, (heads, -1))  # (rows, heads, head width)
    key_weight, value_weight = (part.weight.unflatten(0, (heads, -1)) for part in (layer.key, layer.value))
    folded = torch.einsum("rhd,hdw->rhw", query * query.shape[-1] ** -0.5, key_weight)
    weights = _weights(folded @ hidden.mT, None if mask is None else mask[:, None])  # (rows, heads, tokens)
    context = torch.einsum("rhw,hdw->rhd", weights @ hidden, value_weight)
    return (context.flatten(1) + layer.value.bias)[:, None]


def _finish(layer: _Layer, hidden: Tensor, context: Tensor) -> Tensor:
    hidden = layer.attention_norm(layer.merge(context) + hidden)
    output: Tensor = layer.output_norm(layer.down(layer.activation(layer.up(hidden))) + hidden)
    return output
