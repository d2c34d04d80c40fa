"""The sheet of a figure, on which boxes of text flow into lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import regex
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle

from whyword.render.formatting import printable
from whyword.text.units import graphemes

# Lengths are in points. The figure is as wide as the text on a printed page.
WIDTH, MARGIN, DPI = 468.0, 8.0, 300


@dataclass(frozen=True)
class Box:
    text: str
    gap: str = " "  # the white space before it: none, a space or a line break
    fill: str | None = None
    ink: str = "#111111"
    struck: bool = False
    underlined: range = range(0)  # positions in the text
    is_tested: bool = False  # which a line along its lower edge shows


class Sheet:
    """Flows boxes of text into lines, downwards from the top left corner."""

    def __init__(self, figure: Figure) -> None:
        self.y = MARGIN
        self.axes = figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        self._measure = cache(RendererAgg(1, 1, DPI).get_text_width_height_descent)

    def flow(self, boxes: Iterable[Box], size: float, weight: str = "normal") -> list[float]:
        """Draws the boxes, and returns the horizontal middle of each piece of text."""
        font = FontProperties(size=size, weight=weight)
        height, x, middles = 1.55 * size, MARGIN, []
        for box in boxes:
            end = 0
            for index, text in enumerate(self._wrapped(box.text, font)):
                width = self.width(text, font) + (0.2 * size if box.fill else 0)
                gap = 0.3 * size if index == 0 and box.gap and x > MARGIN else 0
                if x + gap + width > WIDTH - MARGIN or (index == 0 and box.gap == "\n"):
                    x, gap, self.y = MARGIN, 0, self.y + height + 1
                x += gap
                if box.fill:
                    self._rectangle(x, self.y, width, height, box.fill)
                if box.is_tested:
                    self._rectangle(x, self.y + height - 0.5, width, 0.5, box.ink)
                if box.struck:
                    self._rectangle(x, self.y + 0.55 * height, width, 0.5, box.ink)
                start = box.text.index(text, end)
                end = start + len(text)
                low, high = max(box.underlined.start, start), min(box.underlined.stop, end)
                if low < high:
                    length = self.width(box.text[low:high], font)
                    right = x + (width - self.width(text, font)) / 2 + self.width(box.text[start:high], font)
                    self._rectangle(right - length, self.y + 0.86 * height, length, 1.2, box.ink)
                if text:
                    baseline = self.y + 0.72 * height
                    self.axes.text(x + width / 2, baseline, text, ha="center", color=box.ink, font=font)
                middles.append(x + width / 2)
                x += width
        self.y += height + 1
        return middles

    def fits(self, boxes: Iterable[Box], size: float) -> bool:
        """Returns whether the boxes surely fit on one line."""
        font = FontProperties(size=size)
        return sum(self.width(box.text, font) + 0.5 * size for box in boxes) <= WIDTH - 2 * MARGIN

    def note(self, text: str, size: float = 7, weight: str = "normal", ink: str = "#444444") -> None:
        self.flow([Box(printable(text), ink=ink)], size, weight)

    def _rectangle(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.axes.add_artist(Rectangle((x, y), width, height, color=colour, linewidth=0))

    def width(self, text: str, font: FontProperties) -> float:
        return float(self._measure(text, font, ismath=False)[0]) * 72 / DPI

    def _wrapped(self, text: str, font: FontProperties) -> Iterator[str]:
        """Cuts a text that is wider than a line, at spaces where it has any."""
        room, line = WIDTH - 2 * MARGIN - 4, ""
        for word in regex.findall(r"\s*\S+", text):
            for part in [word] if self.width(word, font) <= room else graphemes(word):
                if line and self.width(line + part, font) > room:
                    yield line
                    line = ""
                line = (line + part).lstrip()
        yield line
