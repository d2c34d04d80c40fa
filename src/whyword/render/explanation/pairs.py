"""Prepares an explanation's pairs of units for HTML, and gives each drawn unit an id that links can name."""

import zlib
from collections import defaultdict
from typing import NamedTuple

from whyword.render.explanation.view import View
from whyword.render.formatting import number, shortened

_MOST_NOTED = 5  # pairs in one unit's tooltip


class Pair(NamedTuple):
    """A line of the list of pairs. The same rank stands in the text after both of its units."""

    rank: int  # from 1
    places: tuple[int, int]  # among the view's pieces
    names: tuple[str, str]  # of the texts that the units are from, unless the list's headings say so
    score: str
    strength: float


class PairList:
    """The list of an explanation's pairs.

    Attributes:
        headings: The names of the two texts, if every pair has a unit in each of the same two.
        ranks: By a unit's place, the ranks of its pairs.
        notes: By a unit's place, what its tooltip says about them.
    """

    def __init__(self, view: View) -> None:
        links, place = view.links, view.places
        self.title = view.pairs_title
        self.meaning = f"{view.pairs_meaning} In the text, a pair's number follows both of its parts."
        segments = {piece.segment for link in links for piece in (link.first, link.second)}
        are_across = len(segments) == 2 and all(link.first.segment != link.second.segment for link in links)
        self.headings = [view.heading(segment) for segment in sorted(segments) if are_across]
        self.lines: list[Pair] = []
        self.ranks: dict[int, list[int]] = defaultdict(list)
        notes = defaultdict(list)
        for rank, (first, second, score, strength) in enumerate(links, 1):
            names = ("", "") if are_across else (view.name(first.segment), view.name(second.segment))
            shown = number(score)
            self.lines.append(Pair(rank, (place[first], place[second]), names, shown, round(strength, 3)))
            for piece, other in {first: second, second: first}.items():
                self.ranks[place[piece]].append(rank)
                notes[place[piece]].append(f'Pair {rank}, with "{shortened(other.text, 30)}": {shown}')
        self.notes = {
            key: "\n".join(n[:_MOST_NOTED] + ["\u2026"] * (len(n) > _MOST_NOTED)) for key, n in notes.items()
        }


def prefix(view: View) -> str:
    """Returns the start of the ids of the view's units, which differs between the explanations of a page."""
    e = view.explanation
    identity = e.id, e.model, e.method, e.target, e.against, e.answer, e.focus, e.units
    return f"w{zlib.crc32(ascii(identity).encode()):x}-"
