"""Turns an example into the model's tokens, and ties them to the units that get a score."""

import inspect
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import regex
import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError
from whyword.model.head import Head
from whyword.model.requests import Batch
from whyword.text.alignment import Alignment, align
from whyword.text.units import Span, UnitKind, sentences, trimmed, words
from whyword.text.windows import Positions, split_into_windows

Long = Literal["truncate", "window", "error"]

_NO_LIMIT = 10**9  # a tokenizer without a limit claims 1e30
_TOKENIZING = threading.Lock()  # each call sets the tokenizer's truncation before it encodes


def _mean_of_parts(outputs: Tensor) -> Tensor:
    return outputs.mean(dim=-2)


@dataclass(frozen=True)
class Encoded:
    """One example as the model reads it. A token that belongs to no unit is the template's.

    Attributes:
        ids: The token ids, (tokens,).
        types: The token types, if the tokenizer gives them and the model takes them.
        head: What the example's logits mean.
        marks: A number for each token, by which the task finds what it reads out. Zero means unmarked.
            A marked token is never deleted. A marked token that belongs to no unit is the answer's.
        parts: If the model reads the example in several rows, the positions of each row's tokens.
        combine: Turns the parts' outputs (..., parts, outputs) into logits (..., labels), differentiably.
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

    @property
    def answer(self) -> Tensor | None:
        """(tokens,), True at the answer's tokens. Changing them would change what is explained."""
        if self.marks is None:
            return None
        return (self.marks != 0).index_fill(0, torch.from_numpy(self.alignment.token), False)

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


@dataclass(frozen=True)
class Encoder:
    """Tokenizes one example at a time, because a tokenizer reads an empty pair differently in a batch."""

    tokenizer: Any
    max_tokens: int | None
    vocabulary_size: int
    takes_types: bool
    takes_pairs: bool

    @classmethod
    def of(cls, model: Any, tokenizer: Any) -> Self:
        size = len(model.get_input_embeddings().weight)
        if tokenizer.vocab_size > size:
            raise InputError(
                f"The tokenizer has {tokenizer.vocab_size:,} tokens but the model only {size:,}. "
                "Use the tokenizer that the model was trained with."
            )
        takes_types = "token_type_ids" in inspect.signature(model.forward).parameters
        pair_types = tokenizer("a", "b").get("token_type_ids", [0]) if takes_types else [0]
        # DeBERTa has no type embeddings and ignores the types.
        takes_pairs = not 0 < (getattr(model.config, "type_vocab_size", 0) or 0) <= max(pair_types)
        return cls(tokenizer, max_tokens(model, tokenizer), size, takes_types, takes_pairs)

    def __call__(self, example: Example, unit: UnitKind, long: Long, head: Head) -> Encoded:
        text_pair = example.text_pair
        texts = checked_texts(example.text, text_pair)
        if len(texts) > 1 and not self.takes_pairs:
            raise InputError("This model has no token type for a second text. Give it a single text.")
        warnings = ["The second text is empty, so the model read the first alone."] if text_pair == "" else []
        whole = read = self._tokenize(texts)
        length = len(whole["input_ids"])
        windows: tuple[Positions, ...] = ()
        if self.max_tokens is not None and length > self.max_tokens and long == "window":
            windows = split_into_windows(whole.sequence_ids(), self.max_tokens)
        elif self.max_tokens is not None and length > self.max_tokens:
            too_long = f"The text has {length:,} tokens and the model reads at most {self.max_tokens:,}."
            if long == "error":
                raise InputError(f"{too_long} Shorten it, or set long to window or truncate.")
            warnings.append(
                f"{too_long} It was truncated: the words that the model never saw have no score. "
                "Set long to window to read all of it."
            )
            read = self._tokenize(texts, truncation=True, max_length=self.max_tokens)

        every_token = [span for span in _spans(whole, texts) if span is not None]
        tokens = _spans(read, texts)
        if unit == "token":
            units, alignment = every_token, self._one_to_one(tokens, every_token)
        else:
            units = [Span(*own) for own in example.words if unit == "word"] or _cut(texts, unit, every_token)
            alignment = align(tokens, units)
        if not alignment.seen.any():
            raise InputError("The tokenizer drops every character of the text. Give one with visible words.")
        if (largest := max(read["input_ids"])) >= self.vocabulary_size:
            token = self.tokenizer.convert_ids_to_tokens(largest)
            raise InputError(
                f"The model has no embedding for the token {token!r}. Use the tokenizer it was trained with."
            )
        types = read.get("token_type_ids") if self.takes_types else None
        return Encoded(
            ids=torch.tensor(read["input_ids"]),
            types=None if types is None else torch.tensor(types),
            units=tuple(units),
            alignment=alignment,
            head=head,
            warnings=(*warnings, *self._unknown_token_warnings(read["input_ids"], tokens, texts, alignment)),
            truncated=read is not whole,
            parts=windows,
        )

    def _tokenize(self, texts: list[str], **truncation: Any) -> Any:
        with _TOKENIZING:
            return self.tokenizer(*texts, return_offsets_mapping=True, verbose=False, **truncation)

    def _one_to_one(self, tokens: list[Span | None], every_token: list[Span]) -> Alignment:
        """Matches tokens by their order, since the offsets of several can be the same."""
        total = Counter(span.segment for span in every_token)
        links = []
        for segment in total:
            kept = [position for position, span in enumerate(tokens) if span and span.segment == segment]
            first = total[0] if segment else 0
            if self.tokenizer.truncation_side == "left":
                first += total[segment] - len(kept)
            links += [(position, first + index, 1.0) for index, position in enumerate(kept)]
        return Alignment.of(links, len(tokens), len(every_token))

    def _unknown_token_warnings(
        self, ids: list[int], tokens: list[Span | None], texts: list[str], alignment: Alignment
    ) -> list[str]:
        """Returns a warning for each unknown token that covers several words, which the model never read."""
        pieces = [
            texts[span.segment][span.start : span.end]
            for position in np.flatnonzero(np.bincount(alignment.token) > 1).tolist()
            if ids[position] == self.tokenizer.unk_token_id and (span := tokens[position])
        ]
        return [
            f"The model reads {piece!r:.60} as one unknown token, so its parts share that token's score."
            for piece in dict.fromkeys(pieces)
            if piece != self.tokenizer.unk_token
        ]


def max_tokens(model: Any, tokenizer: Any) -> int | None:
    """Returns the most tokens that the model reads, or None if it has no limit."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding_index := getattr(table, "padding_idx", None)) is not None:
        positions -= padding_index + 1  # RoBERTa and its relatives count positions from there
    return min((int(n) for n in (positions, tokenizer.model_max_length) if 0 < n < _NO_LIMIT), default=None)


def checked_texts(text: object, text_pair: object) -> list[str]:
    """Returns the one or two texts for the model, or raises InputError if they cannot be used."""
    texts = []
    for name, value in [("text", text)] + ([] if text_pair is None else [("second text", text_pair)]):
        if not isinstance(value, str):
            raise InputError(f"The {name} must be a string, not {type(value).__name__}.")
        if len(value) > MOST_CHARACTERS:
            raise InputError(
                f"The {name} has {len(value):,} characters, and the limit is {MOST_CHARACTERS:,}. Split it."
            )
        if surrogate := regex.search(r"\p{Cs}", value):
            raise InputError(
                f"The {name} is not valid Unicode: it has the lone surrogate U+{ord(surrogate[0]):04X} at "
                f"character {surrogate.start()}. Remove it, or check the encoding of its source."
            )
        texts.append(str(value))
    if not texts[0].strip():
        raise InputError("The text is empty or only white space. Give a text with at least one word.")
    return [value for value in texts if value]


def _spans(encoding: Any, texts: list[str]) -> list[Span | None]:
    # A typed "[SEP]" has the id of the template's, so only the sequence ids tell them apart.
    return [
        None if segment is None else Span(segment, *trimmed(texts[segment], *offsets))
        for segment, offsets in zip(encoding.sequence_ids(), encoding["offset_mapping"], strict=True)
    ]


def _cut(texts: list[str], unit: UnitKind, tokens: list[Span]) -> list[Span]:
    units: list[Span] = []
    for segment, text in enumerate(texts):
        edges = {edge for token in tokens if token.segment == segment for edge in (token.start, token.end)}
        units += [Span(segment, *own) for own in (words(text, edges) if unit == "word" else sentences(text))]
    return units
