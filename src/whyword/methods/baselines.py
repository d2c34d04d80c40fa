"""Baselines: the embeddings that stand in for a text whose words are removed."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, TypeVar

import torch
from torch import Tensor

from whyword.errors import InputError
from whyword.methods.base import GRADIENTS, Auto, Method
from whyword.model.head import Head
from whyword.model.network.autograd import PlainGradient
from whyword.model.requests import Requests
from whyword.model.task import Capability
from whyword.probe.function import Probe

Baseline = Literal["mask", "unk", "pad", "mean", "zero", "neutral"]
Specials = Literal["keep", "replace"]
Chosen = TypeVar("Chosen", bound=str)

_NEUTRAL_STEPS = 200
_LOGIT_OF_HALF_A_PERCENT = math.log(0.005 / 0.995)


class BaselineMethod(Method):
    """A method with the option `baseline`."""

    def with_defaults(self, probe: Probe) -> Self:
        chosen: dict[str, Any] = {"baseline": choose_baseline(vars(self)["baseline"], probe)}
        return replace(self, **chosen)

    def unmet_requirements(self, offered: frozenset[Capability]) -> frozenset[Capability]:
        searches = vars(self)["baseline"] == "neutral"
        return (self.requirements | GRADIENTS if searches else self.requirements) - offered


def choose_baseline(baseline: Chosen | Auto, probe: Probe) -> Chosen | Baseline:
    """Replaces `auto` with the first of mask, unk and pad that the tokenizer has, or else with the mean."""
    if baseline != "auto":
        return baseline
    tokens: tuple[Baseline, ...] = ("mask", "unk", "pad")
    chosen: Baseline = next((name for name in tokens if probe.has_token(name)), "mean")
    if chosen != "mask":
        probe.warn(f"This model has no mask token, so the baseline is {chosen}.")
    return chosen


def baseline_embeddings(
    probe: Probe, baseline: Baseline | Auto, specials: Specials = "keep"
) -> Requests[Tensor]:
    """Returns the text's embeddings (tokens, width), with the baseline in place of the user's tokens."""
    if baseline == "neutral" and probe.head.kind == "answer":
        raise InputError("An answer has no other label to be neutral towards. Use another baseline.")
    text, name = probe.embeddings, choose_baseline(baseline, probe)
    moves = probe.replaceable(specials == "replace")
    token = "mean" if name == "neutral" else name
    start = (torch.zeros_like(text) if name == "zero" else probe.token_embedding(token)).where(moves, text)
    if name != "neutral":
        return start

    def search(searching: Probe, _keys: object) -> Requests[list[Tensor]]:
        return [(yield from _neutralised(searching, start, moves))]

    return (yield from probe.shared({(name, specials): 1}, search))[name, specials]


def _neutralised(probe: Probe, point: Tensor, moves: Tensor) -> Requests[Tensor]:
    """Moves the point until the model is undecided there (Bartička 2023, section 5.5).

    Each step is Newton's for the distance from neutral logits, within a radius that halves after a step
    that did not help. Unlike Adam's, such steps do not magnify rounding, so batching does not change the end.
    """
    radius = 0.25 * float(probe.token_embedding("mean").norm() + probe.embeddings.norm())
    best, least, slope = point, math.inf, torch.zeros_like(point)
    distance_of = partial(_distance, probe.head)
    for _ in range(_NEUTRAL_STEPS):
        logits, gradient = yield from probe.run(PlainGradient(), distance_of, point[None].__getitem__)
        if _is_neutral(probe.head, logits[0]):
            return point
        if (distance := float(distance_of(logits))) < least:
            best, least, slope = point, distance, gradient * moves
            radius *= 1.2
        else:
            radius = float((point - best).norm()) / 2
        if not (steepness := float(slope.norm())) or radius < 1e-6 * float(best.norm()):
            break
        point = best - min(least / steepness, radius) * (slope / steepness)
    probe.warn("No neutral baseline was found, so the nearest one is used. Consider another baseline.")
    return best


def _distance(head: Head, logits: Tensor) -> Tensor:
    if head.kind == "softmax":
        logits = logits - logits.mean(dim=-1, keepdim=True)
    elif head.kind == "sigmoid" and len(head.labels) > 1:
        logits = (logits - _LOGIT_OF_HALF_A_PERCENT).relu()
    distance: Tensor = logits.norm(dim=-1)
    return distance


def _is_neutral(head: Head, logits: Tensor) -> bool:
    if head.kind == "softmax":
        return bool((logits.softmax(dim=-1) - 1 / len(logits)).abs().max() <= 0.025)
    if head.kind == "sigmoid" and len(logits) > 1:
        return bool(logits.sigmoid().max() < 0.01)
    return bool((logits.sigmoid() - 0.5).abs().max() <= 0.025)
