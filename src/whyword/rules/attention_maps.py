"""Reads a model's attention maps, and finds the positions that its head pools."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from whyword.errors import UnsupportedError
from whyword.model.head import Objective
from whyword.model.network.autograd import total
from whyword.model.network.borrowing import precise
from whyword.model.network.gating import require_softmax_in_every_layer
from whyword.model.requests import Batch, Network, Pass
from whyword.rules.backward import Rules
from whyword.rules.interception import Caller, applied
from whyword.rules.operations import Operation


@dataclass
class _Observed:
    weights: Tensor  # (rows, heads, queries, keys)
    mixing: Operation | None = None  # the weights times the values
    merging: Operation | None = None  # the dense layer over the joined heads


class Observer:
    """Records each attention map (a softmax over all pairs of tokens), and applies other rules."""

    def __init__(self, batch: Batch, rules: Rules = lambda operation: operation.output) -> None:
        self._rules = rules
        self._rows, self._tokens = batch.ids.shape
        self.layers: list[_Observed] = []

    @property
    def maps(self) -> list[Tensor]:
        return [layer.weights for layer in self.layers]

    def __call__(self, operation: Operation) -> Tensor:
        output, kind = self._rules(operation), operation.kind
        last = self.layers[-1] if self.layers else None
        if kind == "softmax" and output.shape[:1] + output.shape[2:] == (self._rows, *[self._tokens] * 2):
            self.layers.append(_Observed(output))
        elif last and kind == "matmul" and not last.mixing:
            last.mixing = operation
        elif last and kind == "dense" and last.mixing and not last.merging:
            last.merging = operation
        return output

    @contextmanager
    def scope(self, model: Any, call: Caller = operator.call) -> Iterator[None]:
        if getattr(model.config, "is_encoder_decoder", False):
            raise UnsupportedError("it needs one stack of attention maps, and an encoder-decoder has three")
        with applied(self, model, call):
            yield
        require_softmax_in_every_layer(model, len(self.layers))


def pooling_shares(gradient: Tensor) -> Tensor:
    """Returns equal shares (rows, queries) for the queries whose attention has a gradient."""
    read = precise(gradient).abs().sum(dim=(1, 3)).sign()
    return read / read.sum(dim=-1, keepdim=True).clamp(min=1)


@dataclass(frozen=True)
class AttentionMaps(Pass):
    """Computes the attention maps (rows, queries, layers, keys) and the pooling shares (rows, tokens)."""

    kind: Literal["weights", "norms", "weights_x_gradient", "positive_weights_x_gradient"]

    @property
    def backward(self) -> int:
        return int(self.kind.endswith("gradient"))

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        observer = Observer(batch)
        logits = network(batch, observer.scope)
        # The weights differ, because the logits of a softmax head may add up to a constant.
        weights = torch.arange(1, logits.shape[-1] + 1).to(logits).expand_as(logits)
        pooled = pooling_shares(*torch.autograd.grad(logits, observer.maps[-1], weights, retain_graph=True))
        gradients = torch.autograd.grad(total(objective, logits), observer.maps) if self.backward else ()
        with torch.no_grad():
            heads = map(precise, observer.maps)
            if self.backward:
                heads = map(torch.mul, heads, gradients)
            if self.kind == "positive_weights_x_gradient":
                heads = map(torch.relu, heads)
            maps = map(_norms, observer.layers) if self.kind == "norms" else (h.mean(dim=1) for h in heads)
            return logits, torch.stack(list(maps), dim=2), pooled


def _norms(layer: _Observed) -> Tensor:
    """Returns the norm of what each key adds to each query's output via all heads (Kobayashi et al. 2020)."""
    weights, mixing, merging = precise(layer.weights), layer.mixing, layer.merging
    missing = UnsupportedError("it needs attention whose heads are joined and go straight to a dense layer")
    if mixing is None or merging is None:
        raise missing
    values, context = (t.reshape(*weights.shape[:3], -1) for t in (mixing.inputs[1], mixing.output))
    if not torch.equal(context.transpose(1, 2).flatten(), merging.inputs[0].flatten()):
        raise missing
    merge = precise(merging.weight).unflatten(1, (weights.shape[1], -1))  # (width, heads, head width)
    sent = torch.einsum("rhkd,whd->rkhw", precise(values), merge)
    # The heads' inner products give the norms without a vector for each pair of tokens.
    by_key = weights.permute(0, 3, 2, 1).to(sent)  # (rows, keys, queries, heads)
    return (by_key @ (sent @ sent.mT) * by_key).sum(dim=-1).clamp(min=0).sqrt().mT
