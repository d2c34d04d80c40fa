"""Random scores, which every other method has to beat."""

from numpy.random import Generator

from whyword.methods.base import Method, Scores
from whyword.model.requests import Requests
from whyword.probe.function import Probe


class Random(Method):
    """One uniform score for each unit: the control that a method has to beat."""

    has_target = False

    def __call__(self, probe: Probe, rng: Generator) -> Requests[Scores]:
        yield from ()
        # Scores drawn for tokens would favour long words once summed.
        return Scores(rng.random(probe.unit_count), per="unit")
