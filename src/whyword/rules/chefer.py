"""The relevance rules of Chefer, Gur and Wolf (2021), as their reference implementation applies them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from whyword.errors import UnsupportedError
from whyword.model.head import Objective
from whyword.model.network.autograd import total
from whyword.model.network.kernels import product
from whyword.model.requests import Batch, Network, Pass
from whyword.rules.attention_maps import Observer, pooling_shares
from whyword.rules.backward import no_rule, require_full_precision, with_backward
from whyword.rules.operations import Operation, dependent

_EPSILON = 1e-9
# These run in float64. Any other operation takes the type of its widest operand.
_WIDENED = frozenset({"add", "linear", "addmm", "matmul", "bmm", "einsum", "layer_norm"})
_Rule = Callable[[Operation, Tensor], Sequence[Tensor]]  # the output's relevance -> each input's


@dataclass(frozen=True)
class RelevanceMaps(Pass):
    """Computes `Maps` of the positive part of gradient times relevance.

    The objective must be one logit, or a difference of logits.
    """

    backward = 2

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        rules = CheferRules(batch.embeddings.dtype)
        observer = Observer(batch, rules)
        # The rules divide by activations, and float32 is too imprecise for those near zero.
        logits = network(batch, partial(observer.scope, call=_Widened()))
        logit = total(objective, logits)
        weights, *gradients = torch.autograd.grad(logit, [logits, *observer.maps], retain_graph=True)
        rules.carries_relevance, rules.is_difference = True, bool((weights < 0).any())
        if rules.is_difference and rules.dense_widths[-1] != logits.shape[-1]:
            raise UnsupportedError("a difference of two labels needs a dense layer that gives the logits")
        relevances = torch.autograd.grad(logit, observer.maps)
        maps = [(g * r).relu_().mean(dim=1) for g, r in zip(gradients, relevances, strict=True)]
        return logits, torch.stack(maps, dim=2), pooling_shares(gradients[-1])


class _Scratch:
    """A reused buffer for one weight matrix. Allocating one takes as long as a short text's product."""

    def __init__(self, dtype: torch.dtype) -> None:
        self._memory = torch.empty(0, dtype=dtype)

    def like(self, weight: Tensor) -> Tensor:
        if len(self._memory) < weight.numel() or self._memory.device != weight.device:
            self._memory = self._memory.new_empty(weight.numel(), device=weight.device)
        return self._memory[: weight.numel()].view(weight.shape)


class _Widened:
    """Calls a float32 model's torch functions in float64, without a second copy of its weights.

    The rules must replace every linear layer's backward pass, since the next overwrites its float64 weight.
    """

    def __init__(self) -> None:
        self._scratch = _Scratch(torch.float64)

    def __call__(self, func: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        name = getattr(func, "__name__", "").strip("_")
        if name not in _WIDENED or not any(has_float64(x.device) for x in dependent(args)):
            return func(*args, **kwargs)
        if name == "linear" and len(args) > 1 and not args[1].requires_grad:
            args = args[0], self._scratch.like(args[1]).copy_(args[1]), *args[2:]
        return func(*map(_wide, args), **{key: _wide(value) for key, value in kwargs.items()})


def has_float64(device: torch.device) -> bool:
    return device.type != "mps"


def _wide(value: Any) -> Any:
    return value.double() if isinstance(value, Tensor) and value.dtype == torch.float32 else value


class CheferRules:
    """Rules that send back gradients, or relevance once `carries_relevance` is set, from one forward pass.

    They compute in `dtype`: float32 is precise enough to store an activation computed in float64.
    """

    def __init__(self, dtype: torch.dtype) -> None:
        self.carries_relevance = False
        self.is_difference = False  # whether the objective subtracts a logit
        self.dense_widths: list[int] = []  # the outputs of each dense layer so far
        self._dtype = dtype
        self._scratch = _Scratch(dtype)

    def __call__(self, operation: Operation) -> Tensor:
        require_full_precision(operation)
        kind, output, inputs = operation.kind, operation.output, operation.inputs
        if kind in ("activation", "layer_norm", "softmax", "scale", "shift"):
            return with_backward(output, [output, *inputs], self._around, guarded=False)
        rule = None if kind == "dense" else _rule_for(operation)
        rounded = operation.cast(self._dtype)
        if kind == "dense":
            self.dense_widths.append(output.shape[-1])
        depth = len(self.dense_widths)

        def backward(incoming: Tensor) -> Sequence[Tensor]:
            if kind == "add" and not self.carries_relevance:
                return incoming, incoming
            incoming = incoming.to(self._dtype)
            if rule is None and self.is_difference and depth == len(self.dense_widths):
                return _as_one_logit(rounded, incoming)
            if rule is None:
                return _dense(rounded, incoming, self._scratch if self.carries_relevance else None)
            if self.carries_relevance:
                return rule(rounded, incoming)
            return rounded.pull_back(rounded.inputs, incoming)

        # Where the precision differs, the rounded tensors are copies already.
        copied = all(x.dtype != self._dtype for x in (output, *inputs))
        return with_backward(output, inputs, backward, guarded=not copied)

    def _around(self, incoming: Tensor) -> list[Tensor | None]:
        """Sends a gradient through the operation, and relevance around it."""
        return [None, incoming] if self.carries_relevance else [incoming, None]


def _rule_for(operation: Operation) -> _Rule:
    if operation.kind == "matmul":
        return _matmul
    if operation.kind == operation.name == "add" and operation.output.ndim == 3 and not operation.kwargs:
        return _residual
    raise no_rule(operation)


def _divide(a: Tensor, b: Tensor) -> Tensor:
    return (a / (b + _EPSILON)).masked_fill_(b == 0, 0).nan_to_num_(0.0, 0.0, 0.0)


def _dense(operation: Operation, incoming: Tensor, scratch: _Scratch | None) -> list[Tensor]:
    """Returns the input's relevance, or its gradient if `scratch` is None. Skips positions that get zero."""
    (x,), weight, bias = operation.inputs, operation.weight, operation.bias

    def through(rows: Any) -> Tensor:
        if scratch is None:
            return product(incoming[rows], weight.T)
        size = torch.abs(weight, out=scratch.like(weight))
        return _positive_shares(x[rows], weight, size, bias, operation.output[rows], incoming[rows])

    # One column tells cheaply whether most positions are reached.
    if 2 * incoming[..., 0].count_nonzero() > incoming[..., 0].numel():
        return [through(...)]
    reached = incoming.abs().sum(dim=-1) != 0
    return [torch.zeros_like(x).index_put_((reached,), through(reached))]


def _as_one_logit(operation: Operation, incoming: Tensor) -> list[Tensor]:
    """Shares the relevance of a difference of logits as that of one logit with the weights' difference.

    Relevance of +1 and -1 would add up to zero, and the rule for residuals scales everything by that sum.
    """
    (x,) = operation.inputs
    shares = (x * (incoming @ operation.weight)).relu_()
    return [shares * _divide(incoming.abs().amax(dim=-1, keepdim=True), shares.sum(dim=-1, keepdim=True))]


def _positive_shares(
    x: Tensor, weight: Tensor, size: Tensor, bias: Tensor | None, z: Tensor, relevance: Tensor
) -> Tensor:
    """Shares relevance by x+ W+ + x- W-, computed as (x W + |x| |W|) / 2 because x W is known."""
    magnitude = x.abs()
    bound = product(magnitude, size)
    twice = (z - (0 if bias is None else bias)).add_(bound)
    is_rounding = twice <= bound.add_(z.abs()).mul_(16 * torch.finfo(x.dtype).eps)
    share = torch.div(relevance, twice.add_(2 * _EPSILON), out=twice).masked_fill_(is_rounding, 0)
    return product(share, weight.T).mul_(x).addcmul_(product(share, size.T), magnitude)


def _matmul(operation: Operation, relevance: Tensor) -> list[Tensor]:
    shares = operation.pull_back(operation.inputs, _divide(relevance, operation.output))
    return [share.mul_(x).div_(2) for x, share in zip(operation.inputs, shares, strict=True)]


def _residual(operation: Operation, relevance: Tensor) -> list[Tensor]:
    def per_text(values: Tensor) -> Tensor:
        return values.sum(dim=(1, 2), keepdim=True)

    share = _divide(relevance, operation.output)
    parts = [x * share for x in operation.inputs]
    totals = [per_text(part) for part in parts]
    size = totals[0].abs() + totals[1].abs()
    return [
        part * _divide(_divide(summed.abs(), size) * per_text(relevance), summed)
        for part, summed in zip(parts, totals, strict=True)
    ]
