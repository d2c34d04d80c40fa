"""Relevance averaged over a text and copies of it in which the highest-scored words are masked."""

from typing import Annotated

import numpy as np
import torch
from numpy.random import Generator

from whyword.methods.base import GRADIENTS, Auto, Method, Passes, Scores
from whyword.methods.baselines import Baseline, BaselineMethod, baseline_embeddings
from whyword.methods.relevance import AttnLrp
from whyword.model.head import Output
from whyword.model.network.autograd import Slope
from whyword.model.requests import Indices, Requests
from whyword.probe.function import Probe
from whyword.rules.lrp import RuledGradient, attention_aware
from whyword.specs import Between


class MaskedLrp(BaselineMethod):
    """AttnLRP averaged over the text and copies of it with more and more of the leading units masked.

    One pass credits the evidence that the model used. The copies show what it would fall back on.
    """

    passes: Annotated[int, Between(1, 256)] = 8
    baseline: Baseline | Auto = "auto"
    output: Output = "log_odds"

    requirements = GRADIENTS
    cost = Passes(1, 1, per="passes", note="fewer for a very short text")
    derives_from_lrp = True

    @property
    def predicts(self) -> bool:
        return True

    def compatibility_check(self) -> Method:
        return AttnLrp()

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        start = yield from baseline_embeddings(probe, self.baseline)
        change, slope = probe.embeddings - start, Slope(RuledGradient(attention_aware))
        logits, whole = yield from probe.run(
            slope, probe.objective(self.output), None, [1.0], lambda _: change[None]
        )
        if probe.target is None:
            probe.target = int(logits.argmax())

        owners, whole = probe.players("unit"), whole.cpu().double()
        totals = np.bincount(owners[owners >= 0], whole.numpy()[owners >= 0])
        places = np.argsort(np.argsort(-totals, kind="stable"))
        if not len(counts := masked_counts(len(places), self.passes - 1)):
            return Scores(whole)
        kept = torch.from_numpy((places[owners] >= counts[:, None]) | (owners < 0))  # (copies, tokens)
        gates = kept[..., None].to(start.device)
        _, copies = yield from probe.run(
            slope,
            probe.objective(self.output),
            lambda rows: probe.embeddings.where(gates[rows], start),
            np.eye(len(counts)),
            lambda rows: change * gates[rows],
        )
        copies = copies.cpu().double()
        # Some copies have far larger relevance, so each is scaled down to the norm of the text's own.
        shrinks = (whole.norm() / copies.norm(dim=1)).nan_to_num(1.0).clamp(max=1)
        return Scores((whole + shrinks @ copies) / (1 + kept.sum(dim=0)))


def masked_counts(players: int, copies: int) -> Indices:
    """Returns how many players each copy masks: up to half in even steps, always one more, never all."""
    steps = np.arange(1, copies + 1)
    counts: Indices = np.maximum(steps, steps * players // (2 * max(copies, 1)))
    return counts[counts < players]
