"""DeepLIFT (Shrikumar et al. 2017) replaces gradients with slopes between two forward passes."""

from collections import deque
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from whyword.errors import UnsupportedError
from whyword.model.head import Objective
from whyword.model.network.autograd import mean_slope
from whyword.model.requests import Batch, Network, Pass
from whyword.rules.backward import (
    centred,
    no_rule,
    norm_parts,
    norm_weight,
    require_full_precision,
    with_backward,
)
from whyword.rules.interception import applied
from whyword.rules.operations import Operation

_LINEAR = "dense", "scale", "shift", "add", "mix"


@dataclass(frozen=True)
class Contributions(Pass):
    """Computes each token's part (rows, tokens) of the output's change along the batch's direction."""

    forward = 2
    spans_direction = True

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        assert batch.direction is not None
        tape = Tape()
        reference = network(batch, partial(applied, tape.record)).detach()
        embeddings = (batch.embeddings.detach() + batch.direction).requires_grad_()
        logits = network(replace(batch, embeddings=embeddings), partial(applied, tape.compare))
        slope = mean_slope(objective, reference.cpu().double(), logits.detach().cpu().double())
        (multipliers,) = torch.autograd.grad(logits, embeddings, slope.to(logits))
        return reference, (multipliers * batch.direction).sum(dim=-1)


class _Reference(NamedTuple):
    name: str
    inputs: list[Tensor]
    output: Tensor


@dataclass
class Tape:
    """Holds two sets of rules: `record` for the pass on the reference, then `compare` for the text's."""

    _references: deque[_Reference] = field(default_factory=deque)

    def record(self, operation: Operation) -> Tensor:
        require_full_precision(operation)
        if operation.kind == "other":
            raise no_rule(operation)
        if operation.kind not in _LINEAR:
            inputs = [x.detach().clone() for x in operation.inputs]
            self._references.append(_Reference(operation.name, inputs, operation.output.detach().clone()))
        return operation.output

    def compare(self, operation: Operation) -> Tensor:
        if operation.kind in _LINEAR:
            return operation.output
        inputs, reference = operation.inputs, self._references.popleft() if self._references else None
        expected = operation.name, operation.output.shape
        if reference is None or (reference.name, reference.output.shape) != expected:
            raise UnsupportedError("it needs a model that runs the same operations on every text")
        rule = {
            "softmax": _softmax,
            "log_softmax": _softmax,
            "layer_norm": _layer_norm,
            "product": _midpoint,
            "matmul": _midpoint,
        }.get(operation.kind, _rescale)
        return with_backward(operation.output, inputs, lambda gradient: rule(operation, reference, gradient))


def _midpoint(operation: Operation, reference: _Reference, gradient: Tensor) -> tuple[Tensor, ...]:
    middle = [(x + r) / 2 for x, r in zip(operation.inputs, reference.inputs, strict=True)]
    return operation.pull_back(middle, gradient)


def _rescale(operation: Operation, reference: _Reference, gradient: Tensor) -> tuple[Tensor, ...]:
    """Uses the ratio of differences, or the derivative where that would be mostly rounding error."""
    (x,), (r,) = operation.inputs, reference.inputs
    apart = (x - r).abs() > torch.finfo(x.dtype).eps ** 0.5 * x.abs()
    (local,) = _midpoint(operation, reference, gradient)
    return (torch.where(apart, gradient * (operation.output - reference.output) / (x - r), local),)


def _softmax(operation: Operation, reference: _Reference, gradient: Tensor) -> tuple[Tensor, ...]:
    """Chains ratios of differences through x - log(sum(exp(x))) and any exp of that, without overflow."""
    x, r = (t.clamp(min=torch.finfo(t.dtype).min / 4) for t in (*operation.inputs, *reference.inputs))
    x_total, r_total = (t.logsumexp(dim=-1, keepdim=True) for t in (x, r))
    is_log = operation.kind == "log_softmax"
    outer = gradient if is_log else gradient * _log_exp_slope(x - x_total, r - r_total).exp()
    shares = (_log_exp_slope(x, r) - _log_exp_slope(x_total, r_total)).exp()
    return (outer - shares * outer.sum(dim=-1, keepdim=True),)


def _log_exp_slope(a: Tensor, b: Tensor) -> Tensor:
    """Returns log((exp(a) - exp(b)) / (a - b))."""
    distance = (a - b).abs().clamp(min=torch.finfo(a.dtype).eps)
    return torch.maximum(a, b) + (-torch.expm1(-distance) / distance).log()


def _layer_norm(operation: Operation, reference: _Reference, gradient: Tensor) -> tuple[Tensor, ...]:
    """Uses midpoints for the two products, and the exact ratio of differences for the inverse root."""
    (x, x_inverse), (r, r_inverse) = (
        norm_parts(operation, t) for t in (*operation.inputs, *reference.inputs)
    )
    middle, gradient = (x + r) / 2, gradient * norm_weight(operation)
    root_slope = -(x_inverse * r_inverse).square() / (x_inverse + r_inverse)
    through_variance = 2 * middle * root_slope * (gradient * middle).mean(dim=-1, keepdim=True)
    return (centred(gradient * (x_inverse + r_inverse) / 2 + through_variance),)
