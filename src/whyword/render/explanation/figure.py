"""Draws explanations as a PNG or SVG figure for a paper."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import regex
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.patches import Rectangle

from whyword.errors import ExplanationWarning, InputError
from whyword.records.explanation import Explanation
from whyword.render.colours import UNSEEN, tint
from whyword.render.explanation.answer import SOURCES, sources
from whyword.render.explanation.view import View, by_text
from whyword.render.formatting import printable
from whyword.render.marks import Cut, answer_cuts
from whyword.render.plotting import image_bytes, new_figure
from whyword.text.units import graphemes

# Lengths are in points. The figure is as wide as the text on a printed page.
_WIDTH, _MARGIN, _DPI = 468.0, 8.0, 300
_TALLEST_PNG = 2**15 * 72 / _DPI
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")


@dataclass(frozen=True)
class _Box:
    text: str
    gap: str = " "  # the white space before it: none, a space or a line break
    fill: str | None = None
    ink: str = "#111111"
    struck: bool = False
    underlined: range = range(0)  # positions in the text


class _Sheet:
    """Flows boxes of text into lines, downwards from the top left corner."""

    def __init__(self, figure: Figure) -> None:
        self.y = _MARGIN
        self.axes = figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        self._measure = cache(RendererAgg(1, 1, _DPI).get_text_width_height_descent)

    def flow(self, boxes: Iterable[_Box], size: float, weight: str = "normal") -> None:
        font = FontProperties(size=size, weight=weight)
        height, x = 1.55 * size, _MARGIN
        for box in boxes:
            end = 0
            for index, text in enumerate(self._wrapped(box.text, font)):
                width = self._width(text, font) + (0.2 * size if box.fill else 0)
                gap = 0.3 * size if index == 0 and box.gap and x > _MARGIN else 0
                if x + gap + width > _WIDTH - _MARGIN or (index == 0 and box.gap == "\n"):
                    x, gap, self.y = _MARGIN, 0, self.y + height + 1
                x += gap
                if box.fill:
                    self._rectangle(x, self.y, width, height, box.fill)
                if box.struck:
                    self._rectangle(x, self.y + 0.55 * height, width, 0.5, box.ink)
                start = box.text.index(text, end)
                end = start + len(text)
                low, high = max(box.underlined.start, start), min(box.underlined.stop, end)
                if low < high:
                    length = self._width(box.text[low:high], font)
                    right = (
                        x + (width - self._width(text, font)) / 2 + self._width(box.text[start:high], font)
                    )
                    self._rectangle(right - length, self.y + 0.86 * height, length, 1.2, box.ink)
                if text:
                    baseline = self.y + 0.72 * height
                    self.axes.text(x + width / 2, baseline, text, ha="center", color=box.ink, font=font)
                x += width
        self.y += height + 1

    def note(self, text: str, size: float = 7, weight: str = "normal", ink: str = "#444444") -> None:
        self.flow([_Box(printable(text), ink=ink)], size, weight)

    def _rectangle(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.axes.add_artist(Rectangle((x, y), width, height, color=colour, linewidth=0))

    def _width(self, text: str, font: FontProperties) -> float:
        return float(self._measure(text, font, ismath=False)[0]) * 72 / _DPI

    def _wrapped(self, text: str, font: FontProperties) -> Iterator[str]:
        """Cuts a text that is wider than a line, at spaces where it has any."""
        room, line = _WIDTH - 2 * _MARGIN - 4, ""
        for word in regex.findall(r"\s*\S+", text):
            for part in [word] if self._width(word, font) <= room else graphemes(word):
                if line and self._width(line + part, font) > room:
                    yield line
                    line = ""
                line = (line + part).lstrip()
        yield line


def draw(explanations: Iterable[Explanation], image_format: str) -> bytes:
    groups = by_text(explanations)
    fonts, missing = _fonts_for(groups)
    if missing and image_format == "png":
        message = f"No installed font has {missing!r:.40}, so the PNG shows boxes. Install one, or use SVG."
        warnings.warn(message, ExplanationWarning, stacklevel=3)
    style = {"font.family": [*fonts, "sans-serif"], "svg.fonttype": "none"}
    with new_figure(style) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        sheet = _Sheet(figure)
        for views in groups:
            _draw_group(sheet, views)
        if image_format == "png" and sheet.y > _TALLEST_PNG:
            raise InputError("The figure is too tall for a PNG. Save it as SVG or HTML, or draw fewer texts.")
        figure.set_size_inches(_WIDTH / 72, sheet.y / 72)
        sheet.axes.set(xlim=(0, _WIDTH), ylim=(sheet.y, 0))
        return image_bytes(figure, image_format, _DPI)


def _draw_group(sheet: _Sheet, views: list[View]) -> None:
    first = views[0].explanation
    if first.error is not None:
        sheet.note(f"Not explained: {first.error}")
        return
    if views[0].answers:
        _draw_answer(sheet, views[0])
    else:
        sheet.note(f"Prediction: {views[0].prediction}", 9, "bold", "#111111")
        if first.focus:
            sheet.note(f"Explaining {views[0].title}", 9, ink="#111111")
    for view in views:
        sheet.y += 4
        sheet.note(view.explanation.method.replace(",", ", ").replace(":", ": ", 1))
        for segment in view.segments:
            if name := view.name(segment[0].segment):
                sheet.note(name.capitalize(), weight="bold")
            boxes = [
                _Box(p.text, p.gap, ink=UNSEEN, struck=True, underlined=_marked(p.cut))
                if p.score is None
                else _Box(p.text, p.gap, view.colour(p), underlined=_marked(p.cut))
                for p in segment
            ]
            sheet.flow(boxes, 10)
        if view.sentences:
            _draw_sources(sheet, view)
        for message in view.explanation.warnings:
            sheet.note(f"Warning: {message}", 6.5)
    sheet.y += 6
    sheet.flow(_legend(views), 7)
    sheet.y += _MARGIN


def _draw_answer(sheet: _Sheet, view: View) -> None:
    ((_, cut),) = answer_cuts(view.explanation)
    marked, start = _marked(cut), 0
    sheet.note("Answer", weight="bold")
    for line in "".join(cut).split("\n"):
        sheet.flow([_Box(line, underlined=range(marked.start - start, marked.stop - start))], 10)
        start += len(line) + 1
    sheet.note(f"Explaining {view.subject}, {view.prediction}", 9, "bold", "#111111")


def _draw_sources(sheet: _Sheet, view: View) -> None:
    sheet.y += 4
    sheet.note(SOURCES, weight="bold")
    for index, (sentence, source) in enumerate(sources(view), 1):
        sheet.note(f"{index}. {sentence}", 8, ink="#111111")
        sheet.note(f"\u2190 {source}", 8)


def _marked(cut: Cut) -> range:
    return range(len(cut.before), len(cut.before) + len(cut.marked))


def _legend(views: list[View]) -> Iterator[_Box]:
    if any(view.signed for view in views):
        yield _Box(f"against {views[0].subject}")
        yield from (_Box("", " " * (step == -20), tint(step / 20)) for step in range(-20, 21))
        yield _Box(f"for {views[0].subject}.")
    if not all(view.signed for view in views):
        yield _Box("No direction: weak")
        yield from (_Box("", " " * (step == 0), tint(step / 20, False)) for step in range(21))
        yield _Box("strong.")
    if views[0].scales:
        yield _Box(views[0].scales)
    if any(piece.score is None for view in views for piece in view.pieces):
        yield _Box("Struck out: not seen by the model.")
    if _RIGHT_TO_LEFT.search(views[0].explanation.text + (views[0].explanation.text_pair or "")):
        yield _Box("Words run from left to right.")


def _fonts_for(groups: list[list[View]]) -> tuple[list[str], str]:
    """Returns installed fonts that together cover the text, and the characters that no font has."""
    shown = [text for views in groups for v in views for text in (v.prediction, *(p.text for p in v.pieces))]
    shown += [text for v, *_ in groups if v.answers for _, cut in answer_cuts(v.explanation) for text in cut]
    missing = set(regex.sub(r"[\s\p{Cf}\p{VS}]", "", "".join(shown)))
    fonts: list[str] = []
    installed = sorted(fontManager.ttflist, key=lambda f: (f.name != "DejaVu Sans", f.name))
    for entry in installed:
        usable = entry.style == "normal" and entry.weight == 400 and not entry.name.startswith("Last Resort")
        if missing and usable:
            font = get_font(entry.fname)
            if covered := {character for character in missing if font.get_char_index(ord(character))}:
                fonts.append(entry.name)
                missing -= covered
    return fonts, "".join(sorted(missing))
