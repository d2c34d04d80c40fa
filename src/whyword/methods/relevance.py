"""Methods that pass relevance or differences back through every layer."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from torch import Tensor

from whyword.methods.base import GRADIENTS, Auto, Method, Passes, Samples, Scores, completeness_gap
from whyword.methods.baselines import Baseline, BaselineMethod, Specials, baseline_embeddings
from whyword.methods.gradients import times_input
from whyword.model.head import Output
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
    one_pass = True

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
        table, mean = probe.embedding_table, probe.token_embedding("mean")
        moves = probe.replaceable(self.specials == "replace")
        key = int(rng.integers(2**63))

        def references(rows: Indices) -> Tensor:
            ids = [np.random.default_rng([key, row]).integers(len(table), size=len(start)) for row in rows]
            return start + moves * (table[np.stack(ids)] - mean)

        return references, self.samples
