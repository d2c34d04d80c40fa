"""An example as the model reads it: its tokens, tied to the units that get a score."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.head import Head
from whyword.model.requests import Batch
from whyword.model.tokens import Encoder, Reading, Token
from whyword.text.alignment import Alignment, align
from whyword.text.json_places import Part
from whyword.text.segments import in_context
from whyword.text.units import Span, UnitKind, paragraphs, sentences, sentences_and_fields, whole_text, words
from whyword.text.windows import Positions

# The marks of an answer's tokens: those whose log-probabilities count, and those that only come before.
SCORED, GIVEN = 1, 2
_LARGER_UNITS = {"paragraph": paragraphs, "segment": whole_text}


def _mean_of_parts(outputs: Tensor) -> Tensor:
    return outputs.mean(dim=-2)


class Written(NamedTuple):
    """A generated answer, whose tokens end the row."""

    text: str
    places: Sequence[tuple[int, int] | None]  # each token's offsets in the text
    parts: Sequence[Part]  # the sentences and arguments that get a verdict
    has_cache: bool  # whether the model can keep the keys and values of the tokens before it


class Tokenized(NamedTuple):
    """What a task makes of an example, before it is cut into units. `Encoded` describes the last four."""

    tokens: Sequence[Token]
    reading: Reading
    head: Head
    subject: Mapping[str, Any] = {}
    combine: Callable[[Tensor], Tensor] | None = None
    written: Written | None = None


@dataclass(frozen=True)
class Encoded:
    """One example as the model reads it. A token that belongs to no unit is the template's.

    Attributes:
        ids: The token ids, (tokens,).
        types: The token types, if the tokenizer gives them and the model takes them.
        head: What the example's logits mean.
        marks: A number for each token, by which the task finds what it reads out. A token with a positive
            mark is never deleted, and is the answer's if it belongs to no unit.
        parts: If the model reads the example in several rows, the positions of each row's tokens.
        combine: Turns the parts' outputs (..., parts, outputs) into logits (..., labels), differentiably.
        subject: The record's keys that say what is explained, such as `answer` and `focus`.
        texts: The example's texts, only for a model that reads no tokens. Each unit then counts as a token.
        written: The answer, for a model that writes it.
        in_context: For each segment, whether an answer can rest on it.
    """

    ids: Tensor
    types: Tensor | None
    units: tuple[Span, ...]
    alignment: Alignment
    head: Head
    warnings: tuple[str, ...] = ()
    truncated: bool = False
    marks: Tensor | None = None
    parts: tuple[Positions, ...] = ()
    combine: Callable[[Tensor], Tensor] = _mean_of_parts
    subject: Mapping[str, Any] = field(default_factory=dict)
    texts: tuple[str, ...] = ()
    written: Written | None = None
    in_context: Sequence[bool] = (True,)

    @classmethod
    def of(cls, encoder: Encoder, example: Example, tokenized: Tokenized, unit: UnitKind | None) -> Self:
        """Cuts the example into units, and keeps those of its tokens that are in some row of the reading."""
        tokens, reading, head, subject, combine, written = tokenized
        positions = np.unique(np.concatenate(reading.rows))
        read = [tokens[position] for position in positions.tolist()]
        units, alignment = _aligned(example, tokens, positions, unit)
        if not alignment.seen.any():
            raise InputError("The tokenizer drops every character of the text. Give one with visible words.")
        ids, spans, types, marks, _ = zip(*read, strict=True)
        encoder.require_embeddings(ids)
        unknown = _unknown_token_warnings(encoder.tokenizer, example, read, alignment)
        has_parts = len(reading.rows) > 1 or combine is not None
        return cls(
            ids=torch.tensor(ids),
            types=None if types[0] is None else torch.tensor(types),
            units=tuple(units),
            alignment=alignment,
            head=head,
            warnings=(*empty_pair_warnings(example), *dict.fromkeys(reading.warnings), *unknown),
            truncated=sum(map(bool, spans)) < sum(bool(token.span) for token in tokens),
            marks=torch.tensor(marks) if any(marks) else None,
            parts=tuple(np.searchsorted(positions, row) for row in reading.rows if has_parts),
            combine=combine or _mean_of_parts,
            subject=subject,
            written=written,
            in_context=in_context(example.segments),
        )

    @property
    def answer(self) -> Tensor | None:
        """(tokens,), True at the answer's tokens. Changing them would change what is explained."""
        if self.marks is None:
            return None
        return (self.marks > 0).index_fill(0, torch.from_numpy(self.alignment.token), False)

    def part(self, index: int) -> Self:
        positions = self.parts[index]
        types, marks = (None if tokens is None else tokens[positions] for tokens in (self.types, self.marks))
        alignment = self.alignment.within(positions)
        return replace(self, ids=self.ids[positions], types=types, marks=marks, alignment=alignment, parts=())

    def batch(self, positions: slice | Tensor, embeddings: Tensor) -> Batch:
        """Returns rows of the tokens at the positions, with the given embeddings (rows, tokens, width)."""

        def rows_of(tokens: Tensor) -> Tensor:
            return tokens.to(embeddings.device)[positions].expand(embeddings.shape[:2])

        types, marks = (None if tokens is None else rows_of(tokens) for tokens in (self.types, self.marks))
        return Batch(rows_of(self.ids), types, embeddings, marks=marks)


def cut(example: Example, unit: UnitKind | None, edges: Sequence[Collection[int]]) -> list[Span]:
    """Returns the example's units, by default a list's sentences or a text's words.

    `edges` holds each text's token boundaries.
    """
    unit = unit or ("sentence" if example.is_list else "word")
    if unit == "word" and example.words:
        return [Span(*place) for place in example.words]
    units: list[Span] = []
    larger = _LARGER_UNITS.get(unit, sentences_and_fields if example.is_list else sentences)
    for segment, text in enumerate(example.texts):
        units += [
            Span(segment, *place)
            for place in (words(text, edges[segment]) if unit == "word" else larger(text))
        ]
    return units


def empty_pair_warnings(example: Example) -> list[str]:
    is_empty = not example.is_list and example.texts[1:] == ("",)
    return ["The second text is empty, so the model read the first alone."] if is_empty else []


def _aligned(
    example: Example, tokens: Sequence[Token], positions: Positions, unit: UnitKind | None
) -> tuple[list[Span], Alignment]:
    """Returns the units of the whole example, and their links to the tokens at the positions."""
    spans = {position: token.span for position, token in enumerate(tokens) if token.span}
    if unit != "token":
        edges = [set[int]() for _ in example.segments]
        for segment, *place in spans.values():
            edges[segment].update(place)
        units = cut(example, unit, edges)
        return units, align([spans.get(position) for position in positions.tolist()], units)
    # Tokens are matched by their order, since the offsets of several can be the same.
    numbers = {
        p: number for number, p in enumerate(sorted(spans, key=lambda position: spans[position].segment))
    }
    links = [(index, numbers[p], 1.0) for index, p in enumerate(positions.tolist()) if p in numbers]
    return [spans[position] for position in numbers], Alignment.of(links, len(positions), len(numbers))


def _unknown_token_warnings(
    tokenizer: Any, example: Example, tokens: Sequence[Token], alignment: Alignment
) -> list[str]:
    """Returns a warning for each unknown token that covers several words, which the model never read."""
    pieces = [
        example.texts[span.segment][span.start : span.end]
        for position in np.flatnonzero(np.bincount(alignment.token) > 1).tolist()
        if tokens[position].id == tokenizer.unk_token_id and (span := tokens[position].span)
    ]
    return [
        f"The model reads {piece!r:.60} as one unknown token, so its parts share that token's score."
        for piece in dict.fromkeys(pieces)
        if piece != tokenizer.unk_token
    ]
