"""Prepares an explanation for drawing: its pieces of text, their strengths and its captions."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import regex

from whyword.records.explanation import Explanation, Unit
from whyword.records.method_specs import is_signed
from whyword.render.colours import tint
from whyword.render.formatting import escaped, one_line, printable

_INVISIBLE = regex.compile(r"[\s\p{Cf}\p{Cc}]+")


@dataclass(frozen=True)
class Piece:
    """A unit as it is drawn. `strength` is its score divided by the largest one, from -1 to 1."""

    text: str
    spaced: bool  # whether white space comes before it
    score: float | None
    strength: float


@dataclass(frozen=True)
class View:
    explanation: Explanation
    segments: list[list[Piece]]
    signed: bool

    @property
    def pieces(self) -> list[Piece]:
        return [piece for segment in self.segments for piece in segment]

    @property
    def prediction(self) -> str:
        """Lists the three most probable labels and the target, with their probabilities."""
        values = self.explanation.probabilities
        ranked = sorted(values, key=values.__getitem__, reverse=True)
        shown = [label for rank, label in enumerate(ranked) if rank < 3 or label == self.explanation.target]
        return ", ".join(f"{printable(label)} {values[label]:.4f}" for label in shown) or "not recorded"

    @property
    def cost(self) -> str:
        cost, gap = self.explanation.cost, self.explanation.completeness_gap
        line = f"{cost.forward:,} forward, {cost.backward:,} backward, {cost.seconds:.2f} s"
        if gap is None:
            return line
        return f"{line}; completeness gap {gap:.1%} (the share of the output's change that the scores miss)"

    def strongest(self, sign: int, count: int = 5) -> list[Piece]:
        on_that_side = [piece for piece in self.pieces if sign * piece.strength > 0]
        return sorted(on_that_side, key=lambda piece: -abs(piece.strength))[:count]

    def colour(self, piece: Piece) -> str:
        return tint(piece.strength, self.signed)


def view(explanation: Explanation) -> View:
    texts = explanation.text, explanation.text_pair or ""
    units = _join_overlaps(explanation.units)
    largest = max((abs(unit.score or 0) for unit in units), default=0) or 1
    segments = []
    for segment, members in groupby(units, key=lambda unit: unit.segment):
        text, position = texts[segment], 0
        pieces = []
        for unit in [*members, Unit("", segment, len(text), len(text), None)]:
            between = text[position : unit.start]
            if between.strip():  # characters that the tokenizer dropped
                pieces.append(Piece(_visible(between.strip()), between[0].isspace(), None, 0))
            if unit.end > unit.start or unit.score is not None:
                shown = _visible(text[unit.start : unit.end])
                pieces.append(Piece(shown, between[-1:].isspace(), unit.score, (unit.score or 0) / largest))
            position = unit.end
        segments.append(pieces)
    return View(explanation, segments, is_signed(explanation.method))


def by_text(explanations: Iterable[Explanation]) -> list[list[View]]:
    """Groups consecutive explanations that share a text, a model and a target."""
    groups = groupby(explanations, key=lambda e: (e.id, e.text, e.text_pair, e.model, e.target, e.error))
    return [[view(explanation) for explanation in group] for _, group in groups]


def _visible(text: str) -> str:
    """Makes a unit visible even if it is empty or only white space."""
    if _INVISIBLE.fullmatch(text):
        return escaped(text).replace(" ", "\u2423")
    return one_line(text) or "\u2423"


def _join_overlaps(units: Iterable[Unit]) -> list[Unit]:
    """Joins units that overlap, as the byte tokens of one emoji do, and adds their scores."""
    joined: list[Unit] = []
    for unit in sorted(units, key=lambda unit: (unit.segment, unit.start, unit.end)):
        if joined and joined[-1].segment == unit.segment and unit.start < joined[-1].end:
            last = joined.pop()
            score = None if last.score is unit.score is None else (last.score or 0) + (unit.score or 0)
            unit = Unit("", unit.segment, last.start, max(last.end, unit.end), score)
        joined.append(unit)
    return joined
