"""Draws explanations as a PNG or SVG figure for a paper."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain

import regex
from matplotlib.font_manager import fontManager, get_font

from whyword.errors import ExplanationWarning, InputError
from whyword.records.explanation import Explanation
from whyword.render.colours import UNSEEN, tint
from whyword.render.explanation import trace
from whyword.render.explanation.answer import SOURCES, sources
from whyword.render.explanation.arcs import draw_pairs
from whyword.render.explanation.citations import MEANING, REASONS, Citations
from whyword.render.explanation.groups import by_text, several_models
from whyword.render.explanation.sheet import DPI, MARGIN, WIDTH, Box, Sheet
from whyword.render.explanation.view import View
from whyword.render.formatting import shortened
from whyword.render.marks import Cut, answer_cuts
from whyword.render.plotting import image_bytes, new_figure

_TALLEST_PNG = 2**15 * 72 / DPI
_CURVE_HEIGHT = 60  # points
_MOST_LISTED, _LONGEST_LISTED = 3, 30  # the units of a top list that fit in a line, and their characters
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")


def draw(explanations: Iterable[Explanation], image_format: str) -> bytes:
    groups = by_text(explanations)
    fonts, missing = _fonts_for(groups)
    if missing and image_format == "png":
        message = f"No installed font has {missing!r:.40}, so the PNG shows boxes. Install one, or use SVG."
        warnings.warn(message, ExplanationWarning, stacklevel=3)
    style = {"font.family": [*fonts, "sans-serif"], "svg.fonttype": "none"}
    with new_figure(style) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        sheet = Sheet(figure)
        names_models = several_models(views[0].explanation for views in groups)
        for views in groups:
            if names_models and views[0].explanation.model:
                sheet.note(views[0].explanation.model, weight="bold")
            _draw_group(sheet, views)
        if image_format == "png" and sheet.y > _TALLEST_PNG:
            raise InputError("The figure is too tall for a PNG. Save it as SVG or HTML, or draw fewer texts.")
        figure.set_size_inches(WIDTH / 72, sheet.y / 72)
        sheet.axes.set(xlim=(0, WIDTH), ylim=(sheet.y, 0))
        return image_bytes(figure, image_format, DPI)


def _draw_group(sheet: Sheet, views: list[View]) -> None:
    first = views[0].explanation
    if first.error is not None:
        sheet.note(f"Not explained: {first.error}")
        return
    if views[0].has_verdicts:
        _draw_citations(sheet, views[0])
    elif views[0].answers:
        _draw_answer(sheet, views[0])
    else:
        sheet.note(f"Prediction: {views[0].prediction}", 9, "bold", "#111111")
        if views[0].title != views[0].subject:
            sheet.note(f"Explaining {views[0].title}", 9, ink="#111111")
    for view in views:
        sheet.y += 4
        sheet.note(view.explanation.method.replace(",", ", ").replace(":", ": ", 1))
        for segment in view.segments if view.shows_scores else ():
            if name := view.heading(segment[0].segment):
                sheet.note(name, weight="bold")
            boxes = [
                Box(p.text, p.gap, ink=UNSEEN, struck=True, underlined=_marked(p.cut))
                if p.score is None
                else Box(
                    p.text,
                    p.gap,
                    tint(p.strength, view.signed),
                    underlined=_marked(p.cut),
                    is_tested=p.effect is not None,
                )
                for p in segment
            ]
            sheet.flow(boxes, 10)
        if view.is_tested and view.shows_scores:
            _draw_deletions(sheet, view)
        for note in view.notes * view.shows_scores + [view.stand_in] * bool(view.stand_in):
            sheet.note(note)
        if view.links:
            draw_pairs(sheet, view)
        if view.sentences and not view.has_verdicts:
            _draw_sources(sheet, view)
        if path := view.explanation.trace:
            _draw_path(sheet, trace.Plot(path))
        for message in view.explanation.warnings:
            sheet.note(f"Warning: {message}", 6.5)
    sheet.y += 6
    if views[0].shows_scores:
        sheet.flow(_legend(views), 7)
    sheet.y += MARGIN


def _draw_answer(sheet: Sheet, view: View) -> None:
    ((_, cut),) = answer_cuts(view.explanation)
    marked, start = _marked(cut), 0
    sheet.note("Answer", weight="bold")
    for line in "".join(cut).split("\n"):
        sheet.flow([Box(line, underlined=range(marked.start - start, marked.stop - start))], 10)
        start += len(line) + 1
    sheet.note(f"Explaining {view.subject_and_prediction}", 9, "bold", "#111111")


def _draw_citations(sheet: Sheet, view: View) -> None:
    cited = Citations(view)
    if view.question:
        sheet.note(view.question, 9)
    for count, each in enumerate(cited.sentences, 1):
        sheet.y += 4
        lead = f"{count}. " + f"{each.argument} = " * bool(each.argument)
        text = each.text._replace(before=lead + each.text.before)
        sheet.flow([Box("".join(text), underlined=_marked(text))], 10)
        for name, quote in each.lines:
            sheet.flow([Box(f"\u2190 {name}:", ink="#444444"), Box(quote, fill=tint(0.3))], 8)
        if each.deletion:
            sheet.note(each.deletion)
        if reason := REASONS.get(each.verdict):
            fill = tint(-0.6) if each.verdict == "unsourced" else None
            sheet.flow([Box(f"{each.verdict.upper()}:", fill=fill), Box(f"{reason}.")], 8, "bold")
    sheet.y += 4
    sheet.note(f"{cited.summary} {MEANING}")


def _draw_deletions(sheet: Sheet, view: View) -> None:
    sheet.y += 4
    for sides in view.listings.values():
        for pieces in filter(None, sides.values()):
            words = [Box(shortened(p.text, _LONGEST_LISTED), fill=tint(p.strength)) for p in pieces]
            outputs = [Box(f"({view.without(piece)})", ink="#444444") for piece in pieces]
            sheet.flow(chain(*zip(words[:_MOST_LISTED], outputs, strict=False)), 7)
    sheet.note(view.effects.legend)


def _draw_sources(sheet: Sheet, view: View) -> None:
    sheet.y += 4
    sheet.note(SOURCES, weight="bold")
    for index, (sentence, source) in enumerate(sources(view), 1):
        sheet.note(f"{index}. {sentence}", 8, ink="#111111")
        sheet.note(f"\u2190 {source}", 8)


def _draw_path(sheet: Sheet, plot: trace.Plot) -> None:
    sheet.y += 4
    sheet.note(trace.TITLE, weight="bold")
    for curve in plot.curves:
        sheet.note(curve.caption)
        top, bottom, ends = sheet.y, sheet.y + _CURVE_HEIGHT, (MARGIN, WIDTH - MARGIN)
        xs = [MARGIN + share * (WIDTH - 2 * MARGIN) for share, _ in curve.points]
        sheet.axes.plot(ends, (bottom, bottom), color=UNSEEN, linewidth=0.4)
        sheet.axes.plot(xs, [top + depth * _CURVE_HEIGHT for _, depth in curve.points], color=tint(1))
        for x, name, side in zip(ends, ("baseline", "text"), ("left", "right"), strict=True):
            sheet.axes.text(x, bottom + 2, name, ha=side, va="top", color=UNSEEN, size=7)
        sheet.y = bottom + 12
    sheet.note(plot.reading)


def _marked(cut: Cut) -> range:
    return range(len(cut.before), len(cut.before) + len(cut.marked))


def _legend(views: list[View]) -> Iterator[Box]:
    if any(view.signed for view in views):
        yield Box(views[0].side(-1))
        yield from (Box("", " " * (step == -20), tint(step / 20)) for step in range(-20, 21))
        yield Box(f"{views[0].side(1)}.")
    if not all(view.signed for view in views):
        yield Box("No direction: weak")
        yield from (Box("", " " * (step == 0), tint(step / 20, False)) for step in range(21))
        yield Box("strong.")
    if views[0].scales:
        yield Box(views[0].scales)
    if any(view.is_tested for view in views):
        yield Box("A line below: tested by deleting it.")
    if any(piece.score is None for view in views for piece in view.pieces):
        yield Box("Struck out: not seen by the model.")
    if _RIGHT_TO_LEFT.search("".join(views[0].explanation.texts)):
        yield Box("Words run from left to right.")


def _fonts_for(groups: list[list[View]]) -> tuple[list[str], str]:
    """Returns installed fonts that together cover the text, and the characters that no font has."""
    shown = [text for views in groups for v in views for text in (v.prediction, *(p.text for p in v.pieces))]
    shown += [text for v, *_ in groups if v.answers for _, cut in answer_cuts(v.explanation) for text in cut]
    shown += [v.name(at) for v, *_ in groups for at in range(len(v.in_context))] + [
        v.question for v, *_ in groups
    ]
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
