"""Prepares the plot of the path from the baseline to the text, as in Figure 3.3 of Bartička 2023."""

from whyword.records.optional_keys import Trace

TITLE = "Along the path from the baseline to the text"
_BLOCKS = "\u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588"
_MOST_BLOCKS = 51


class Curve:
    """One quantity at even steps. Each height is from 0, for the value `low`, to 1, for the largest."""

    def __init__(self, name: str, values: list[float], low: float) -> None:
        high = max(values)
        self.caption = f"{name}, from {low:.3g} to {high:.3g}"
        self.heights = [(value - low) / (high - low or 1) for value in values]
        # Each step's share of the way, and its distance from the top.
        self.points = [(step / (len(values) - 1), 1 - height) for step, height in enumerate(self.heights)]

    @property
    def blocks(self) -> str:
        """The curve as one line of text. A block shows the highest of its steps, so that no peak is lost."""
        each = -(-len(self.heights) // _MOST_BLOCKS)
        tops = (max(self.heights[start : start + each]) for start in range(0, len(self.heights), each))
        return "".join(_BLOCKS[round(top * (len(_BLOCKS) - 1))] for top in tops)


class Plot:
    """The two curves of a trace, and a `reading` of them in words."""

    def __init__(self, trace: Trace) -> None:
        gradient, output = trace.gradient, trace.output
        self.curves = [Curve("Size of the gradient", gradient, 0), Curve("Output", output, min(output))]
        self.reading = "The gradient is zero all the way."
        if peak := max(gradient):
            self.reading = (
                f"The gradient is largest at {gradient.index(peak) / (len(gradient) - 1):.0%} of the way. "
                f"At the text it is {gradient[-1] / peak:.1%} of that size."
            )
