"""Prepares an explanation for drawing: its pieces of text, their strengths and its captions."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import regex

from whyword.defaults import MOST_LISTED
from whyword.records.explanation import Explanation, Unit
from whyword.records.method_specs import is_signed
from whyword.records.optional_keys import Sentence
from whyword.render.colours import least_full_score
from whyword.render.explanation.captions import SEPARATE_SCALES, Captions
from whyword.render.explanation.effects import Effects
from whyword.render.formatting import escaped, number, one_line, shortened
from whyword.render.marks import Cut, cut, text_focus
from whyword.text.segments import in_context

_INVISIBLE = regex.compile(r"[\s\p{Cf}\p{Cc}]+")
_LONGEST_QUOTED = 36  # characters


@dataclass(frozen=True)
class DrawnUnit:
    """A unit as it is drawn. `strength` is its score divided by the one that gets the full colour."""

    cut: Cut
    segment: int
    gap: str  # the white space before it: none, a space or a line break
    score: float | None
    strength: float
    units: tuple[int, ...]  # the positions of its units in the record
    effect: float | None

    @property
    def text(self) -> str:
        return "".join(self.cut)

    def score_for(self, sentence: Sentence) -> float | None:
        return _total(sentence.scores[index] for index in self.units)


class _Joined(NamedTuple):
    """One unit, or several that overlap."""

    segment: int
    start: int
    end: int
    score: float | None = None
    units: tuple[int, ...] = ()


class Link(NamedTuple):
    """A pair of units as it is drawn. `strength` is its score divided by the largest pair's, from -1 to 1."""

    first: DrawnUnit
    second: DrawnUnit
    score: float
    strength: float


class View(Captions):
    """An explanation with the pieces of each of its `segments`.

    Attributes:
        sentences: Those of a generated answer, if they have verdicts or there are several to choose from.
        is_cited: Whether it is drawn as a conversation, as a list and an answer with verdicts are.
        is_unsourced: Whether all that is explained is unsourced. No piece has a strength or an effect then.
        has_own_scores: Whether the scores tell something that the citations do not, as a phrase's do.
        shows_scores: Whether a picture colours every piece from the start, and not only the sources.
        scales: A note for the legend if the texts have separate colour scales, or else nothing.
        least_full: The size below which a score is weak.
        is_tested: Whether deletions were run. The top lists then hold only units that were deleted.
    """

    def __init__(self, explanation: Explanation) -> None:
        super().__init__(explanation)
        self.signed = is_signed(explanation.method)
        sentences, (start, end) = explanation.sentences, explanation.focus or (0, math.inf)
        self.has_verdicts = any(each.verdict for each in sentences)
        self.sentences = sentences if self.has_verdicts or sentences[1:] else []
        self.is_cited = self.has_verdicts or (explanation.is_list and self.answers)
        verdicts = {each.verdict for each in sentences if each.focus[0] < end and start < each.focus[1]}
        self.is_unsourced = verdicts == {"unsourced"}
        is_phrase = explanation.focus not in (None, *(each.focus for each in sentences))
        is_asked = is_phrase or bool(explanation.interactions or explanation.trace)
        self.has_own_scores = not self.is_unsourced and (is_asked or not self.has_verdicts)
        self.shows_scores = self.has_own_scores or not (self.is_unsourced or explanation.is_list)
        self.least_full = least_full_score(explanation.method, explanation)
        self.is_tested = bool(explanation.deletions) or any(u.effect is not None for u in explanation.units)
        self.is_tested &= not self.is_unsourced
        self.effects = Effects(self)
        # A question's scores would wash out the context's, so each of the two has its own scale.
        self.in_context = [each or not self.answers for each in in_context(explanation.segments)]
        units = _join_overlaps(explanation.units)
        largest = {self.in_context[u.segment]: abs(u.score or 0) for u in sorted(units, key=_size)}
        self.segments: list[list[DrawnUnit]] = []
        for segment, run in groupby(units, key=lambda unit: unit.segment):
            full = max(largest[self.in_context[segment]], self.least_full) or 1
            if pieces := list(_pieces(explanation, list(run), full)):
                self.segments.append(list(map(_blank, pieces)) if self.is_unsourced else pieces)
        self.pieces = [piece for segment in self.segments for piece in segment]
        self.scales = SEPARATE_SCALES if len(largest) > 1 and not self.is_unsourced else ""

    @cached_property
    def places(self) -> dict[DrawnUnit, int]:
        return {piece: place for place, piece in enumerate(self.pieces)}

    @property
    def listings(self) -> dict[int | None, dict[int, list[DrawnUnit]]]:
        """The top lists, by segment and by sign. The key None stands for all segments but a question.

        In one list, the question would crowd out the context.
        """
        has_own = self.answers and not self.explanation.is_list
        segments = [pieces[0].segment for pieces in self.segments] if has_own else [None]
        signs = (1, -1) if self.signed else (1,)
        return {segment: {sign: self.strongest(sign, segment) for sign in signs} for segment in segments}

    @property
    def notes(self) -> list[str]:
        """What a reader must know beside the top lists: conflicts, units that have no test, weak evidence."""
        if self.is_unsourced:
            return []
        piece_of = {unit: piece for piece in self.pieces for unit in piece.units}
        notes = list(self.effects.notes(lambda unit: self.quoted(piece_of[unit], '"')))
        focus = [piece for piece in self.pieces if piece.cut.marked and piece.effect is None]
        if self.is_tested and (total := _total(piece.score for piece in focus)) is not None:
            notes.append(
                f"The marked text scores {number(total)}. It is not listed, as it cannot be deleted."
            )
        if all(abs(piece.score or 0) < self.least_full for piece in self.pieces):
            notes.append(f"The evidence is weak: no score reaches {self.least_full:.2g}.")
        return notes

    def without(self, piece: DrawnUnit) -> str:
        """Returns what deleting the piece does to the output, or nothing if it was not deleted."""
        return "" if piece.effect is None else self.effects.without(piece.effect)

    @property
    def links(self) -> list[Link]:
        """The record's pairs, strongest first. Two byte tokens of one character share a piece."""
        pairs = () if self.is_unsourced else self.explanation.interactions
        piece_of = {unit: piece for piece in self.pieces for unit in piece.units}
        largest = max((abs(pair.score) for pair in pairs), default=0) or 1
        return [
            Link(piece_of[i], piece_of[j], score, score / largest)
            for (i, j), score in pairs
            if i in piece_of and j in piece_of
        ]

    def quoted(self, piece: DrawnUnit, mark: str = "") -> str:
        """Quotes a piece, with its text's name where needed, and which one it is if it repeats."""
        alike = [
            each.units for each in self.pieces if (each.segment, each.text) == (piece.segment, piece.text)
        ]
        notes = [f"{alike.index(piece.units) + 1} of {len(alike)}"] * (len(alike) > 1)
        if not self.explanation.traits.compares and (name := self.name(piece.segment)):
            notes.append(name)
        text = mark + shortened(piece.text, _LONGEST_QUOTED) + mark
        return f"{text} ({', '.join(notes)})" if notes else text

    def sentence_scores(self, piece: DrawnUnit) -> str:
        """Returns the piece's scores for `sentences`, as scripts read them. An unsourced one has none."""
        return "|".join(
            "" if s.verdict == "unsourced" else number(piece.score_for(s)) for s in self.sentences
        )

    def strongest(self, sign: int, segment: int | None = None) -> list[DrawnUnit]:
        pieces = (
            p
            for p in self.pieces
            if (self.in_context[p.segment] if segment is None else p.segment == segment)
        )
        found = [piece for piece in pieces if sign * piece.strength > 0]
        found = [piece for piece in found if piece.effect is not None or not self.is_tested]
        return sorted(found, key=lambda piece: -abs(piece.strength))[:MOST_LISTED]


def _pieces(explanation: Explanation, units: list[_Joined], largest: float) -> Iterator[DrawnUnit]:
    """Yields the units of one text, and the characters between them that the tokenizer dropped."""
    segment, position = units[0].segment, 0
    text, focus = explanation.texts[segment], text_focus(explanation, segment)
    keeps_lines = explanation.traits.answers

    def piece(previous_end: int, unit: _Joined) -> DrawnUnit:
        space = text[previous_end : unit.start]
        gap = "\n" if keeps_lines and previous_end and "\n" in space else " " if space else ""
        parts = cut(text, (unit.start, unit.end), focus, one_line)
        if not parts.marked:
            parts = Cut(_visible(text[unit.start : unit.end]))
        # Units that are drawn as one were never deleted together.
        effect = explanation.units[unit.units[0]].effect if len(unit.units) == 1 else None
        return DrawnUnit(parts, segment, gap, unit.score, (unit.score or 0) / largest, unit.units, effect)

    for unit in [*units, _Joined(segment, len(text), len(text))]:
        between = text[position : unit.start]
        if between.strip():
            dropped = _Joined(segment, unit.start - len(between.lstrip()), position + len(between.rstrip()))
            yield piece(position, dropped)
            position = dropped.end
        if unit.end > unit.start or unit.score is not None:
            yield piece(position, unit)
        position = unit.end


def _size(unit: _Joined) -> float:
    return abs(unit.score or 0)


def _blank(piece: DrawnUnit) -> DrawnUnit:
    return replace(piece, strength=0, effect=None)


def _visible(text: str) -> str:
    """Makes a unit visible even if it is empty or only white space."""
    if _INVISIBLE.fullmatch(text):
        return escaped(text).replace(" ", "\u2423")
    return one_line(text) or "\u2423"


def _join_overlaps(units: Sequence[Unit]) -> list[_Joined]:
    """Joins units that overlap, as the byte tokens of one emoji do, and adds their scores."""
    joined: list[_Joined] = []
    single = (_Joined(unit.segment, unit.start, unit.end, unit.score, (n,)) for n, unit in enumerate(units))
    for unit in sorted(single, key=lambda unit: (unit.segment, unit.start, unit.end)):
        if joined and joined[-1].segment == unit.segment and unit.start < joined[-1].end:
            last = joined.pop()
            score = _total([last.score, unit.score])
            unit = _Joined(unit.segment, last.start, max(last.end, unit.end), score, last.units + unit.units)
        joined.append(unit)
    return joined


def _total(scores: Iterable[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return sum(known) if known else None
