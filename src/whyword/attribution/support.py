"""Measures how much a sentence of an answer rests on the context."""

from collections.abc import Sequence

from whyword.methods.coalitions import Floats

LEAST_SUPPORT = 0.3


class Context:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def support(
        self,
        answer: str,
        place: tuple[int, int],
        tokens: Sequence[tuple[int, int]],
        whole: Floats,
        bare: Floats,
    ) -> float:
        """Returns the share of the tokens' surprise without the context that the context takes away."""
        return min(max(1 - float(whole.sum()) / min(float(bare.sum()), -1e-9), 0.0), 1.0)
