"""Methods that pass relevance or differences back through every layer."""

from typing import Annotated

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from whyword.methods.base import GRADIENTS, Auto, Method, Passes, Samples, Scores, completeness_gap
from whyword.methods.baselines import Baseline, BaselineMethod, Specials, baseline_embeddings
from whyword.methods.gradients import times_input
from whyword.methods.players import places, rising_counts
from whyword.model.head import Output
from whyword.model.network.autograd import Slope
from whyword.model.requests import Indices, Requests
from whyword.probe.function import Probe
from whyword.probe.rows import Points
from whyword.rules.backward import Rules
from whyword.rules.deeplift import Contributions
from whyword.rules.lrp import EpsilonRules, RuledGradient, attention_aware, conservative
from whyword.specs import Between


class _Relevance(Method):
    requirements = GRADIENTS
    cost = Passes(1, 1)
    derives_from_lrp = True
    one_pass = predicts = True

    def compatibility_check(self) -> Method:
        return self

    def _propagate(self, probe: Probe, rules: Rules, output: Output) -> Requests[Scores]:
        _, gradient = yield from probe.run(RuledGradient(rules), probe.objective(output))
        return Scores(times_input(probe, gradient))


class Lrp(_Relevance):
    """Relevance by the epsilon rule, with no special rule for attention or norms (Bach et al. 2015)."""

    epsilon: Annotated[float, Between(0, 100)] = 1e-4
    output: Output = "log_odds"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        return self._propagate(probe, EpsilonRules(self.epsilon), self.output)


class AttnLrp(_Relevance):
    """Relevance that flows through the attention weights as well as the values (Achtibat et al. 2024)."""

    output: Output = "log_odds"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        return self._propagate(probe, attention_aware, self.output)


class CpLrp(_Relevance):
    """Relevance with the attention weights and the norms' divisors held constant (Ali et al. 2022)."""

    output: Output = "log_odds"

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        return self._propagate(probe, conservative, self.output)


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
    predicts = True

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
        totals = np.bincount(owners[owners >= 0], whole.numpy()[owners >= 0]).astype(np.float64)
        steps = np.arange(1, self.passes)  # the copies mask up to half of the players, in even steps
        if not len(counts := rising_counts(steps * len(totals) // (2 * len(steps)), len(totals))):
            return Scores(whole)
        kept = torch.from_numpy((places(totals)[owners] >= counts[:, None]) | (owners < 0))
        gates = kept[..., None].to(start.device)  # (copies, tokens, 1)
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


class DeepLift(BaselineMethod):
    """The change from a baseline to the text, shared out layer by layer (Shrikumar et al. 2017)."""

    baseline: Baseline | Auto = "auto"
    specials: Specials = "keep"
    output: Output = "log_odds"

    requirements = GRADIENTS
    cost = Passes(3, 1)

    def compatibility_check(self) -> Method:
        return DeepLift(baseline="mean", output="logit")

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        start = yield from baseline_embeddings(probe, self.baseline, self.specials)
        references, count = self._references(probe, start, rng)
        objective = probe.objective(self.output)
        at_text = yield from probe.value(self.output)
        logits, scores = yield from probe.run(
            Contributions(),
            objective,
            references,
            np.full(count, 1 / count),
            directions=lambda rows: probe.embeddings - references(rows),
        )
        return Scores(scores, completeness_gap(float(scores.sum()), at_text, float(objective(logits).mean())))

    def _references(self, probe: Probe, start: Tensor, rng: Generator) -> tuple[Points, int]:
        return start[None].__getitem__, 1


class DeepShap(DeepLift):
    """DeepLIFT averaged over references of random tokens (Lundberg and Lee 2017)."""

    baseline: Baseline | Auto = "mean"
    samples: Samples = 16

    cost = Passes(2, 1, per="samples", extra_forward=1)

    def _references(self, probe: Probe, start: Tensor, rng: Generator) -> tuple[Points, int]:
        """Draws references that scatter around the baseline as the vocabulary does around its mean."""
        table, mean = probe.vocabulary.table, probe.token_embedding("mean")
        moves = probe.replaceable(self.specials == "replace")
        key = int(rng.integers(2**63))

        def references(rows: Indices) -> Tensor:
            ids = [np.random.default_rng([key, row]).integers(len(table), size=len(start)) for row in rows]
            return start + moves * (table[np.stack(ids)] - mean)

        return references, self.samples
