"""Prepares an input's documents, messages and tools to be drawn as a conversation."""

from collections import defaultdict
from typing import NamedTuple

from whyword.render.explanation.citations import Source
from whyword.render.explanation.view import DrawnUnit, View
from whyword.render.formatting import one_line, shortened
from whyword.text.segments import QUESTION, TOOL_DEFINITION

_SPEAKERS = {"user": "from-user", QUESTION: "from-user", "assistant": "from-assistant"}
_LONGEST_UNFOLDED = 1200  # the characters of what a user or an assistant says


class Turn(NamedTuple):
    """One segment as it is drawn.

    Attributes:
        look: Its CSS class.
        preview: Its first words if it is folded, and else nothing.
        pieces: Its pieces, each with its place in the view and the labels of the sources that end there.
        text: Its whole text if it has no pieces.
        labels: Those of the sources in it.
    """

    name: str
    look: str
    preview: str
    pieces: list[tuple[int, DrawnUnit, list[str]]]
    text: str
    labels: list[str]


def turns(view: View, sources: list[Source]) -> list[Turn]:
    """Returns a turn for each segment. Documents, instructions, tools and long messages are folded."""
    ending, inside, pieces = defaultdict(list), defaultdict(list), defaultdict(list)
    for source in sources:
        ending[source.places[-1]].append(source.label)
        inside[source.segment].append(source.label)
    for place, piece in enumerate(view.pieces):
        pieces[piece.segment].append((place, piece, ending.get(place, [])))
    drawn = []
    for at, segment in enumerate(view.explanation.segments):
        role, text = segment.role or (QUESTION if at else None), one_line(segment.text).strip()
        look = _SPEAKERS.get(role or "", "definition" if role == TOOL_DEFINITION else "material")
        is_folded = role is not None and (role not in _SPEAKERS or len(text) > _LONGEST_UNFOLDED)
        preview, whole = shortened(text, 140) * is_folded, "" if pieces[at] else text or "(empty)"
        drawn.append(Turn(view.heading(at), look, preview, pieces[at], whole, inside[at]))
    return drawn
