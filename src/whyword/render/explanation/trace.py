"""Prepares the plot of the path from the baseline to the text, as in Figure 3.3 of Bartička 2023."""

from typing import NamedTuple

from whyword.records.explanation import Explanation
from whyword.records.optional_keys import Trace

TITLE = "Along the path from the baseline to the text"
_BLOCKS = "\u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588"
_MOST_BLOCKS = 51


class Curve(NamedTuple):
    """One quantity at even steps. Each height is from 0, for the value `low`, to 1, for `high`."""

    name: str
    low: float
    high: float
    heights: list[float]

    @property
    def caption(self) -> str:
        return f"{self.name}, from {self.low:.3g} to {self.high:.3g}"

    @property
    def points(self) -> list[tuple[float, float]]:
        """Each step's share of the way, and its distance from the top."""
        return [(step / (len(self.heights) - 1), 1 - height) for step, height in enumerate(self.heights)]

    @property
    def blocks(self) -> str:
        """The curve as one line of text. A block shows the highest of its steps, so that no peak is lost."""
        each = -(-len(self.heights) // _MOST_BLOCKS)
        tops = (max(self.heights[start : start + each]) for start in range(0, len(self.heights), each))
        return "".join(_BLOCKS[round(top * (len(_BLOCKS) - 1))] for top in tops)


class Plot(NamedTuple):
    curves: list[Curve]
    reading: str


def plot(explanation: Explanation) -> Plot | None:
    if (trace := explanation.trace) is None:
        return None
    curves = [
        _curve("Size of the gradient", trace.gradient, 0),
        _curve("Output", trace.output, min(trace.output)),
    ]
    return Plot(curves, _reading(trace))


def _curve(name: str, values: list[float], low: float) -> Curve:
    high = max(values)
    return Curve(name, low, high, [(value - low) / (high - low or 1) for value in values])


def _reading(trace: Trace) -> str:
    if not (peak := max(trace.gradient)):
        return "The gradient is zero all the way."
    place = trace.gradient.index(peak) / (len(trace.gradient) - 1)
    return (
        f"The gradient is largest at {place:.0%} of the way. At the text it is "
        f"{trace.gradient[-1] / peak:.1%} of that size."
    )
