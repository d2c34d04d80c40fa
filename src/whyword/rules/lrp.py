"""Layer-wise relevance propagation, written as gradient x input with an altered backward pass."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from whyword.model.head import Objective
from whyword.model.network.autograd import total
from whyword.model.requests import Batch, Network, Pass
from whyword.rules.backward import Rules, centred, no_rule, norm_parts, norm_weight, scaled, with_backward
from whyword.rules.interception import applied
from whyword.rules.operations import Operation


@dataclass(frozen=True)
class RuledGradient(Pass):
    """Computes the embeddings' gradient under a set of rules, (rows, tokens, width)."""

    rules: Rules

    def __call__(self, network: Network, batch: Batch, objective: Objective) -> tuple[Tensor, ...]:
        # These two keep a linear map's gradient, so the model may compute it in any form.
        logits = network(batch, partial(applied, self.rules), self.rules in (attention_aware, conservative))
        return logits, *torch.autograd.grad(total(objective, logits), batch.embeddings)


@dataclass(frozen=True)
class EpsilonRules:
    """The epsilon rule (Bach et al. 2015; Ancona et al. 2018). Attention and norms keep their gradient."""

    epsilon: float

    def __call__(self, operation: Operation) -> Tensor:
        match operation.kind:
            case "dense" if self.epsilon:
                size = operation.output.detach().abs()
                return scaled(operation.output, (size / (size + self.epsilon)).nan_to_num(0.0))
            case "activation":
                return _identity_rule(operation)
            case "other":
                raise no_rule(operation)
        return operation.output


def attention_aware(operation: Operation) -> Tensor:
    """Applies AttnLRP (Achtibat et al. 2024)."""
    match operation.kind:
        case "activation":
            return _identity_rule(operation)
        case "product" | "matmul":
            return scaled(operation.output, 0.5)
        case "layer_norm":
            return _constant_divisor(operation)
        case "divisor":
            return operation.output.detach()
        case "other":
            raise no_rule(operation)
    return operation.output


def conservative(operation: Operation) -> Tensor:
    """Applies CP-LRP (Ali et al. 2022)."""
    return operation.output.detach() if operation.kind == "softmax" else attention_aware(operation)


def _identity_rule(operation: Operation) -> Tensor:
    """Uses the slope f(x) / x, which passes each neuron's relevance on unchanged."""
    (x,) = operation.inputs
    slope = (operation.output.detach() / x.detach()).nan_to_num_(0.0, 0.0, 0.0)
    return with_backward(operation.output, [x], lambda gradient: [gradient * slope], guarded=False)


def _constant_divisor(operation: Operation) -> Tensor:
    (x,), weight = operation.inputs, norm_weight(operation)
    _, inverse = norm_parts(operation, x)
    return with_backward(
        operation.output, [x], lambda gradient: [centred(gradient * weight) * inverse], guarded=False
    )
