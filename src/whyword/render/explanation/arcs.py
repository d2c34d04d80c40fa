"""Draws the pairs of a figure: arcs within a text, lines between two texts, and a list of their scores."""

from itertools import groupby

from matplotlib.patches import PathPatch
from matplotlib.path import Path

from whyword.render.colours import UNSEEN, tint
from whyword.render.explanation.sheet import Box, Sheet
from whyword.render.explanation.view import DrawnUnit, Link, View
from whyword.render.formatting import LONGEST_LISTED, number, shortened

_MOST_DRAWN = 8
# Lengths are in points.
_SIZE = 9
_HIGHEST_ARC = 30
_BETWEEN_TEXTS = 30
_WIDEST_LINE = 3
_FILL = "#eeeeee"  # of a linked unit


def draw_pairs(sheet: Sheet, view: View) -> None:
    sheet.y += 4
    sheet.note(view.pairs_title, weight="bold")
    links = [link for link in view.links[:_MOST_DRAWN] if link.score]
    _draw_links(sheet, view, links)
    for link in view.links:
        words = Box(f"{view.quoted(link.first)} \u2194 {view.quoted(link.second)}")
        sheet.flow([Box(number(link.score), fill=tint(link.strength)), words], 8)
    sheet.note(view.pairs_meaning)
    if links:
        left_out = f" Only the {_MOST_DRAWN} strongest have a line." * (len(view.links) > _MOST_DRAWN)
        sheet.note(f"A wider line is a stronger pair, and a dashed one is negative.{left_out}")


def _draw_links(sheet: Sheet, view: View, links: list[Link]) -> None:
    """Gives each text one line. The first text's arcs rise above it, and the second's hang below."""
    linked = {piece.units for link in links for piece in (link.first, link.second)}
    rows = [pieces for pieces in view.segments if any(piece.units in linked for piece in pieces)]
    middles: dict[tuple[int, ...], float] = {}
    edges = {}
    for index, pieces in enumerate(rows):
        segment = pieces[0].segment
        room = _HIGHEST_ARC * any(link.first.segment == link.second.segment == segment for link in links)
        sheet.y += _BETWEEN_TEXTS if index else room
        top, boxes = sheet.y, _line(sheet, pieces, linked)
        middles |= dict(
            zip([units for units, _ in boxes], sheet.flow([box for _, box in boxes], _SIZE), strict=True)
        )
        edges[segment] = (sheet.y, top) if index else (top, sheet.y)  # the outer edge, and the inner
        sheet.y += 3 + (room if index else 0)
    widest = max((abs(middles[link.first.units] - middles[link.second.units]) for link in links), default=0)
    for link in reversed(links):
        start, end = middles[link.first.units], middles[link.second.units]
        (outer, inner), (_, opposite) = edges[link.first.segment], edges[link.second.segment]
        if link.first.segment == link.second.segment:
            height = _HIGHEST_ARC * (0.35 + abs(end - start) / (widest or 1))  # a curve reaches 3/4 of this
            points = [outer, *[outer + (height if outer > inner else -height)] * 2, outer]
        else:
            points = [inner, *[(inner + opposite) / 2] * 2, opposite]
        curve = Path(
            list(zip([start, start, end, end], points, strict=True)), [Path.MOVETO, *[Path.CURVE4] * 3]
        )
        colour, dashes = (tint(1), "solid") if link.score > 0 else (tint(-1), "dashed")
        width = max(0.5, _WIDEST_LINE * abs(link.strength))
        sheet.axes.add_artist(PathPatch(curve, fill=False, color=colour, linewidth=width, linestyle=dashes))


def _line(
    sheet: Sheet, pieces: list[DrawnUnit], linked: set[tuple[int, ...]]
) -> list[tuple[tuple[int, ...], Box]]:
    """Returns a text's boxes, each with its units. If they are too wide, only the linked ones stay."""
    boxes = [
        (p.units, Box(p.text, fill=_FILL) if p.units in linked else Box(p.text, p.gap and " ", ink=UNSEEN))
        for p in pieces
    ]
    longest = LONGEST_LISTED
    while longest and not sheet.fits([box for _, box in boxes], _SIZE):
        boxes = []
        for is_linked, run in groupby(pieces, lambda piece: piece.units in linked):
            named = [(p.units, Box(shortened(p.text, longest), fill=_FILL)) for p in run]
            boxes += named if is_linked else [((), Box("\u2026", ink=UNSEEN))]
        longest = longest * 3 // 4
    return boxes
