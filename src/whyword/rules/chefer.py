"""The relevance rules of Chefer, Gur and Wolf (2021), as their reference implementation applies them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from whyword.model.autograd import total
from whyword.model.head import Objective
from whyword.model.requests import Batch, Network, Pass
from whyword.rules.attention import Observer
from whyword.rules.backward import no_rule, require_full_precision, with_backward
from whyword.rules.operations import Operation
from whyword.rules.precision import Widened

_Rule = Callable[[Operation, Tensor], Sequence[Tensor]]  # the output's relevance -> each input's


@dataclass(frozen=True)
class RelevanceMaps(Pass):
    """As `Maps`, of the positive part of gradient times relevance. The objective must be one logit."""

    @property
    def backward(self) -> int:
        return 2

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        rules = CheferRules()
        observer = Observer(batch, rules)

        @contextmanager
        def scope(model: Any) -> Iterator[None]:
            # The rules divide by activations, and float32 has few right digits of those near zero.
            with Widened(), observer.scope(model):
                yield

        logits = network(batch, scope)
        pooled, logit = observer.pooled(logits), total(objective, logits)
        gradients = torch.autograd.grad(logit, observer.maps, retain_graph=True)
        rules.carries_relevance = True
        relevances = torch.autograd.grad(logit, observer.maps)
        maps = [(g * r).relu().mean(dim=1) for g, r in zip(gradients, relevances, strict=True)]
        return logits, torch.stack(maps, dim=2), pooled


class CheferRules:
    """One forward pass serves two backward passes: that of gradients, and that of relevance."""

    def __init__(self) -> None:
        self.carries_relevance = False

    def __call__(self, operation: Operation) -> Tensor:
        require_full_precision(operation)
        rule, inputs = _rule_for(operation), operation.inputs
        if operation.kind == "dense":
            # Cut from autograd, which would keep a float64 copy of every weight.
            operation = replace(operation, output=operation.output.detach())

        def backward(incoming: Tensor) -> list[Tensor | None]:
            if self.carries_relevance:
                return [None, *rule(operation, incoming)]
            if operation.kind == "dense":
                return [None, _times(incoming, operation.weight)]
            return [incoming, *[None] * len(inputs)]

        return with_backward(operation.output, [operation.output, *inputs], backward)


def _rule_for(operation: Operation) -> _Rule:
    match operation.kind:
        case "dense":
            return _dense
        case "matmul":
            return _matmul
        case "add" if operation.name == "add" and operation.output.ndim == 3:
            return _residual
        case "activation" | "layer_norm" | "softmax" | "scale" | "shift":
            return lambda _, relevance: [relevance]
    raise no_rule(operation)


def _divide(a: Tensor, b: Tensor) -> Tensor:
    return torch.where((b == 0) | (b == -1e-9), 0, a / (b + 1e-9))


def _dense(operation: Operation, relevance: Tensor) -> list[Tensor]:
    """x+ W+ + x- W- is (x W + |x| |W|) / 2, which saves one product, as x W is known."""
    (x,), weight, bias = operation.inputs, operation.weight, operation.bias
    size = weight.abs()
    bound = _times(x.abs(), size.T)
    positive = (operation.output - (0 if bias is None else bias) + bound) / 2
    rounding = 8 * torch.finfo(weight.dtype).eps * (bound + operation.output.abs())
    share = _divide(relevance, positive.where(positive > rounding, 0))
    return [(x * _times(share, weight) + x.abs() * _times(share, size)) / 2]


def _times(values: Tensor, weight: Tensor) -> Tensor:
    """The product in the weight's own precision, which is enough where nothing divides by a small result."""
    return (values.to(weight.dtype) @ weight).to(values.dtype)


def _matmul(operation: Operation, relevance: Tensor) -> list[Tensor]:
    shares = operation.pull_back(operation.inputs, _divide(relevance, operation.output))
    return [x * share / 2 for x, share in zip(operation.inputs, shares, strict=True)]


def _residual(operation: Operation, relevance: Tensor) -> list[Tensor]:
    def per_text(values: Tensor) -> Tensor:
        return values.sum(dim=(1, 2), keepdim=True)

    parts = [x * _divide(relevance, operation.output) for x in operation.inputs]
    totals = [per_text(part) for part in parts]
    size = totals[0].abs() + totals[1].abs()
    return [
        part * _divide(_divide(own.abs(), size) * per_text(relevance), own)
        for part, own in zip(parts, totals, strict=True)
    ]
