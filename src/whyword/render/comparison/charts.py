"""Lays out a comparison's charts. Widths are percentages, so text keeps its size as a chart stretches."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex
from rich.cells import cell_len

from whyword.render.comparison.view import Report, Scoreboard, Standing, finite, wrapped

LINE = 15  # pixels for a line of a label
_CHARACTER = 6.7  # pixels, generous for 12-pixel type
_LABEL_WIDTH = 24


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    def share(self, value: float) -> float:
        """Returns the value's position on the axis, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Point(NamedTuple):
    row: Standing
    x: float  # percent
    y: float  # pixels
    label: list[str]
    label_y: float  # of the label's middle


def linear(values: Iterable[float], most: int = 6) -> Axis:
    """Returns an axis around the values, with at most `most` round ticks."""
    ordered = sorted(values)
    margin = max(0.05 * (ordered[-1] - ordered[0]), 0.001 * max(1, abs(ordered[0])))
    low, high = ordered[0] - margin, ordered[-1] + margin
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (unit * factor) < most)
    ticks = range(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(low, high, [round(tick * step, 10) for tick in ticks])


def score_axis(section: Scoreboard) -> Axis:
    scores = [row.score for row in section.rows if row.score]
    return linear((value for s in scores for value in (s.mean, s.low, s.high) if value is not None), most=5)


def spread(wanted: Sequence[float], sizes: Sequence[float], room: float) -> list[float]:
    """Returns the middles of boxes, as near `wanted` as they can be while in order, apart and in `room`."""
    from scipy.optimize import isotonic_regression  # it takes a while to import

    packed = np.cumsum(sizes) - np.divide(sizes, 2)  # the middles if no room is left between the boxes
    shifts = isotonic_regression(np.subtract(wanted, packed)).x.clip(0, room - sum(sizes))
    return [round(middle, 1) for middle in (packed + shifts).tolist()]


class Scatter:
    """Scores over a logarithmic axis of passes. Methods that need no pass go to the left of it."""

    def __init__(self, section: Scoreboard) -> None:
        known = [(r, r.score.mean, n) for r in section.rows if r.score and (n := r.method.passes) is not None]
        known.sort(key=lambda entry: -entry[1])
        powers = [math.log10(passes) for _, _, passes in known if passes > 0]
        first = min(0, math.floor(min(powers)))
        last, free = max(first + 1, *powers), first - 0.6
        x = Axis((first if len(powers) == len(known) else free) - 0.2, last + 0.3, [])
        self.x_ticks = [(x.share(power), _power(power)) for power in range(first, math.floor(last) + 1)]
        self.x_ticks += [] if len(powers) == len(known) else [(x.share(free), "0")]

        # A label includes the passes, to tell apart methods with equal scores.
        labels = [_label(f"{row.method.label} ({row.method.costs[0]})") for row, _, _ in known]
        self.label_width = math.ceil(_CHARACTER * max(cell_len(line) for label in labels for line in label))
        sizes = [LINE * len(label) + 4 for label in labels]
        self.height = max(240, round(1.2 * sum(sizes)))
        y = linear(score for _, score, _ in known)

        def down(score: float) -> float:
            return round(self.height * (1 - y.share(score) / 100), 1)

        self.y_ticks = [(down(tick), tick) for tick in y.ticks]
        middles = spread([down(score) for _, score, _ in known], sizes, self.height)
        self.points = [
            Point(row, x.share(math.log10(passes) if passes > 0 else free), down(score), label, middle)
            for (row, score, passes), label, middle in zip(known, labels, middles, strict=True)
        ]
        self.frontier: list[Point] = []  # the points that outscore every cheaper method, cheapest first
        for point in sorted(self.points, key=lambda point: (point.x, point.y)):
            if not self.frontier or point.y < self.frontier[-1].y:
                self.frontier.append(point)


def _label(text: str) -> list[str]:
    """Breaks a long name after an underscore, to leave the plot room on a phone."""
    pattern = rf".{{1,{_LABEL_WIDTH}}}(?:_|$)|.+"
    return [part for line in wrapped(text, _LABEL_WIDTH) for part in regex.findall(pattern, line)] or [""]


def _power(power: int) -> str:
    return f"{10 ** (power - 3):,}k" if power >= 3 else f"{10**power:g}"


class DeletionCurves:
    """The curves of `methods` under each of the `baselines`, up to the largest share that was `removed`."""

    def __init__(self, report: Report) -> None:
        curves = report.comparison.curves.items()
        self.baselines = {name: c for name, c in curves if c.get("fractions") and c.get("methods")}
        self.removed = max((max(each["fractions"]) for each in self.baselines.values()), default=0) or 1
        drawn = [line for each in self.baselines.values() for line in each["methods"].items()]
        self.methods = [method for method in report.in_order if method.key in dict(drawn)]
        # A probability lies between 0 and 1. A cosine or another score may need a longer axis.
        values = [y for _, line in drawn for y in line if finite(y) is not None]
        self.low, self.high = math.floor(min([0, *values]) + 0.01), math.ceil(max([1, *values]) - 0.01)

    def points(self, baseline: str, method: str) -> str:
        """Returns the points of a curve in a square of side 100."""
        curve = self.baselines[baseline]
        return " ".join(
            f"{100 * x / self.removed:.1f},{100 * (self.high - y) / (self.high - self.low):.1f}"
            for x, y in zip(curve["fractions"], curve["methods"].get(method, ()), strict=False)
            if finite(y) is not None
        )
