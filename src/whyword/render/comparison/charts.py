"""Lays out a comparison's charts. Widths are percentages, so text keeps its size as a chart stretches."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex
from rich.cells import cell_len

from whyword.render.comparison.view import Method, Report, Row, Section, finite, wrapped

LINE = 15  # pixels for a line of a label
_CHARACTER = 6.7  # pixels, generous for 12-pixel type
_LABEL_WIDTH = 24


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]

    def share(self, value: float) -> float:
        """Returns the value's position on the axis, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Point:
    row: Row
    x: float  # percent
    y: float  # pixels
    label: list[str]
    label_y: float  # of the label's middle


@dataclass(frozen=True)
class Scatter:
    height: int
    label_width: int
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, float]]
    points: list[Point]
    frontier: list[Point]  # the points that outscore every cheaper method, cheapest first


@dataclass(frozen=True)
class Curve:
    baseline: str
    points: str  # in a square of side 100
    chance: str  # the points for a random order


@dataclass(frozen=True)
class Curves:
    baselines: list[str]
    removed: float  # the largest fraction
    quantity: str  # what the vertical axis shows
    low: int
    high: int
    panels: list[tuple[Method, list[Curve]]]


def linear(values: Iterable[float], most: int = 6) -> Axis:
    """Returns an axis around the values, with at most `most` round ticks."""
    ordered = sorted(values)
    margin = max(0.05 * (ordered[-1] - ordered[0]), 0.001 * max(1, abs(ordered[0])))
    low, high = ordered[0] - margin, ordered[-1] + margin
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (unit * factor) < most)
    ticks = range(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(low, high, [round(tick * step, 10) for tick in ticks])


def score_axis(section: Section) -> Axis:
    scores = [row.score for row in section.rows if row.score]
    return linear((value for s in scores for value in (s.mean, s.low, s.high) if value is not None), most=5)


def spread(wanted: Sequence[float], sizes: Sequence[float], room: float) -> list[float]:
    """Returns the middles of boxes, as near `wanted` as they can be while in order, apart and in `room`."""
    runs: list[tuple[float, int, float]] = []  # of touching boxes: sum of the wanted tops, count, size
    for middle, size in zip(wanted, sizes, strict=True):
        total, count = middle - size / 2, 1
        while runs and _top(*runs[-1], room) + runs[-1][2] > _top(total, count, size, room):
            before, number, above = runs.pop()
            total, count, size = before + total - count * above, number + count, above + size
        runs.append((total, count, size))
    middles: list[float] = []
    for run in runs:
        top = _top(*run, room)
        for size in sizes[len(middles) : len(middles) + run[1]]:
            middles.append(round(top + size / 2, 1))
            top += size
    return middles


def _top(total: float, count: int, size: float, room: float) -> float:
    return max(0, min(total / count, room - size))


def against_cost(section: Section) -> Scatter:
    """Plots scores over a logarithmic axis of passes. Methods that need no pass go to the left of it."""
    known = [(r, r.score.mean, n) for r in section.rows if r.score and (n := r.method.passes) is not None]
    known.sort(key=lambda entry: -entry[1])
    powers = [math.log10(passes) for _, _, passes in known if passes > 0]
    first = min(0, math.floor(min(powers)))
    last, free = max(first + 1, *powers), first - 0.6
    x = Axis((first if len(powers) == len(known) else free) - 0.2, last + 0.3, [])
    x_ticks = [(x.share(power), _power(power)) for power in range(first, math.floor(last) + 1)]
    x_ticks += [] if len(powers) == len(known) else [(x.share(free), "0")]

    # A label includes the passes, to tell apart methods with equal scores.
    labels = [_label(f"{row.method.label} ({row.method.costs[0]})") for row, _, _ in known]
    sizes = [LINE * len(label) + 4 for label in labels]
    height = max(240, round(1.2 * sum(sizes)))
    y = linear(score for _, score, _ in known)

    def down(score: float) -> float:
        return round(height * (1 - y.share(score) / 100), 1)

    middles = spread([down(score) for _, score, _ in known], sizes, height)
    points = [
        Point(row, x.share(math.log10(passes) if passes > 0 else free), down(score), label, middle)
        for (row, score, passes), label, middle in zip(known, labels, middles, strict=True)
    ]
    frontier: list[Point] = []
    for point in sorted(points, key=lambda point: (point.x, point.y)):
        if not frontier or point.y < frontier[-1].y:
            frontier.append(point)
    width = math.ceil(_CHARACTER * max(cell_len(line) for label in labels for line in label))
    return Scatter(height, width, x_ticks, [(down(tick), tick) for tick in y.ticks], points, frontier)


def _label(text: str) -> list[str]:
    """Breaks a long name after an underscore, to leave the plot room on a phone."""
    pattern = rf".{{1,{_LABEL_WIDTH}}}(?:_|$)|.+"
    return [part for line in wrapped(text, _LABEL_WIDTH) for part in regex.findall(pattern, line)] or [""]


def _power(power: int) -> str:
    return f"{10 ** (power - 3):,}k" if power >= 3 else f"{10**power:g}"


def deletion(report: Report) -> Curves | None:
    """Returns a panel of deletion curves for each method, in the order of the first ranking."""
    curves = {n: c for n, c in report.comparison.curves.items() if c.get("fractions") and c.get("methods")}
    removed = max((max(curve["fractions"]) for curve in curves.values()), default=0) or 1
    # A probability lies between 0 and 1. A cosine or another score may need a longer axis.
    values = [y for c in curves.values() for ys in c["methods"].values() for y in ys if finite(y) is not None]
    low, high = math.floor(min([0, *values]) + 0.01), math.ceil(max([1, *values]) - 0.01)
    quantity = f"the {'answer' if report.traits.answers else 'explained label'}'s mean probability"
    if report.traits.compares:
        quantity = "the mean similarity"

    def line(baseline: str, method: str) -> str:
        pairs = zip(curves[baseline]["fractions"], curves[baseline]["methods"].get(method, ()), strict=False)
        return " ".join(
            f"{100 * x / removed:.1f},{100 * (high - y) / (high - low):.1f}"
            for x, y in pairs
            if finite(y) is not None
        )

    panels = []
    for method in report.in_order:
        drawn = [name for name in curves if method.key in curves[name]["methods"]]
        if drawn:
            panels.append((method, [Curve(n, line(n, method.key), line(n, "random")) for n in drawn]))
    return Curves(list(curves), removed, quantity, low, high, panels) if panels else None
