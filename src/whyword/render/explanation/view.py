"""What every picture of an explanation shows, whatever draws it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import regex

from whyword.records.explanation import Explanation, Unit
from whyword.records.method_specs import is_signed

# Blue and orange differ under each common colour blindness, and black text is legible on both.
FOR, AGAINST, UNSIGNED = (74, 160, 230), (245, 147, 48), (160, 160, 160)
UNSEEN = "#6e6e6e"
SIGNATURE = "Drawn by whyword"  # in the metadata of every picture

# Control codes would act on a terminal, and direction overrides would reorder what stands beside them.
_UNSAFE = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]")
_INVISIBLE = regex.compile(r"[\s\p{Cf}\p{Cc}]+")


@dataclass(frozen=True)
class Piece:
    """A unit as it is drawn. `strength` is its score over the largest one, from -1 to 1."""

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
        """The most probable labels, and the target."""
        values = self.explanation.probabilities
        ranked = sorted(values, key=values.__getitem__, reverse=True)
        shown = [label for rank, label in enumerate(ranked) if rank < 3 or label == self.explanation.target]
        return ", ".join(f"{safe(label)} {values[label]:.4f}" for label in shown) or "not recorded"

    @property
    def cost(self) -> str:
        cost, gap = self.explanation.cost, self.explanation.completeness_gap
        line = f"{cost.forward:,} forward, {cost.backward:,} backward, {cost.seconds:.2f} s"
        return line if gap is None else f"{line}; completeness gap {gap:.1%}"

    def strongest(self, sign: int, count: int = 5) -> list[Piece]:
        on_that_side = [piece for piece in self.pieces if sign * piece.strength > 0]
        return sorted(on_that_side, key=lambda piece: -abs(piece.strength))[:count]

    def colour(self, piece: Piece) -> str:
        return tint(piece.strength, self.signed)


def view(explanation: Explanation) -> View:
    texts = explanation.text, explanation.text_pair or ""
    units = _apart(explanation.units)
    largest = max((abs(unit.score or 0) for unit in units), default=0) or 1
    segments = []
    for segment, members in groupby(units, key=lambda unit: unit.segment):
        text, position = texts[segment], 0
        pieces = []
        for unit in [*members, Unit("", segment, len(text), len(text), None)]:
            between = text[position : unit.start]
            if between.strip():  # characters that the tokenizer dropped
                pieces.append(Piece(_shown(between.strip()), between[0].isspace(), None, 0))
            if unit.end > unit.start or unit.score is not None:
                shown = _shown(text[unit.start : unit.end])
                pieces.append(Piece(shown, between[-1:].isspace(), unit.score, (unit.score or 0) / largest))
            position = unit.end
        segments.append(pieces)
    return View(explanation, segments, is_signed(explanation.method))


def by_text(explanations: Iterable[Explanation]) -> list[list[View]]:
    """Neighbours that share a text, a model and a target, to be set side by side."""
    groups = groupby(explanations, key=lambda e: (e.id, e.text, e.text_pair, e.model, e.target, e.error))
    return [[view(explanation) for explanation in group] for _, group in groups]


def tint(strength: float, signed: bool = True) -> str:
    full = UNSIGNED if not signed else FOR if strength > 0 else AGAINST
    return "#" + "".join(f"{round(255 + (channel - 255) * abs(strength)):02x}" for channel in full)


def number(score: float | None) -> str:
    return "not seen by the model" if score is None else f"{score:+#.3g}".rstrip(".")


def safe(text: str) -> str:
    """The text with its control codes spelled out."""
    return _UNSAFE.sub(lambda match: _escaped(match[0]), text)


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode()


def _shown(text: str) -> str:
    if _INVISIBLE.fullmatch(text):
        return _escaped(text).replace(" ", "\u2423")
    return safe(regex.sub(r"\s+", " ", text)) or "\u2423"


def _apart(units: Iterable[Unit]) -> list[Unit]:
    """Joins units that overlap, as the byte tokens of one emoji do, and adds their scores."""
    joined: list[Unit] = []
    for unit in sorted(units, key=lambda unit: (unit.segment, unit.start, unit.end)):
        if joined and joined[-1].segment == unit.segment and unit.start < joined[-1].end:
            last = joined.pop()
            score = (
                None if last.score is None and unit.score is None else (last.score or 0) + (unit.score or 0)
            )
            unit = Unit("", unit.segment, last.start, max(last.end, unit.end), score)
        joined.append(unit)
    return joined
