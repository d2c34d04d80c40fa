"""Tokenizes the user's texts, and picks the tokens that fit in the model."""

import inspect
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import regex

from whyword.data.example import Example
from whyword.defaults import MOST_CHARACTERS, MOST_SEGMENTS
from whyword.errors import InputError, unknown
from whyword.text.segments import in_context
from whyword.text.units import Span, trimmed
from whyword.text.windows import Positions, split_into_windows

Long = Literal["truncate", "window", "error"] | None  # None stands for the task's default
LONG_VALUES: tuple[Long, ...] = "truncate", "window", "error"

_NO_LIMIT = 10**9  # a tokenizer without a limit claims 1e30
TOKENIZING = threading.Lock()  # each call sets the tokenizer's truncation before it encodes


class Token(NamedTuple):
    id: int
    span: Span | None = None  # None for a token of the template or the answer
    type: int | None = None
    mark: int = 0  # as in `Encoded.marks`
    word: int | None = None  # the tokenizer's own number for the token's word


class Reading(NamedTuple):
    """The positions of the tokens in each row that the model reads, and what the user must know of that."""

    rows: Sequence[Positions]
    warnings: Sequence[str] = ()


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
        table = model.get_input_embeddings()
        size = getattr(table, "num_embeddings", None) or len(table.weight)
        if tokenizer.vocab_size > size:
            raise InputError(
                f"The tokenizer has {tokenizer.vocab_size:,} tokens but the model only {size:,}. "
                "Use the tokenizer that the model was trained with."
            )
        unwrapped = getattr(model, "wrapped", model)
        parameters = inspect.signature(unwrapped.forward).parameters
        if "input_ids" not in parameters and any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
            parameters = inspect.signature(model.base_model.forward).parameters  # it passes them on
        takes_types = "token_type_ids" in parameters
        pair_types = tokenizer("a", "b").get("token_type_ids", [0]) if takes_types else [0]
        # DeBERTa has no type embeddings and ignores the types.
        takes_pairs = not 0 < (getattr(model.config, "type_vocab_size", 0) or 0) <= max(pair_types)
        return cls(tokenizer, max_tokens(model, tokenizer), size, takes_types, takes_pairs)

    def require_embeddings(self, ids: Iterable[int]) -> None:
        """Refuses an id past the embedding table. On a GPU, looking one up breaks every later call."""
        if (largest := max(ids, default=0)) >= self.vocabulary_size:
            token = self.tokenizer.convert_ids_to_tokens(largest) or largest
            raise InputError(
                f"The model has no embedding for the token {token!r}. Use the tokenizer it was trained with."
            )

    def raw(self, *texts: str, **options: Any) -> Any:
        """Returns the tokenizer's own result, with offsets."""
        with TOKENIZING:
            return self.tokenizer(*texts, return_offsets_mapping=True, verbose=False, **options)

    def tokenize(self, texts: Sequence[str], segments: Sequence[int] = (0, 1)) -> list[Token]:
        """Returns the tokens of one text or a pair. `segments` tells which of the user's texts each is."""
        if len(texts) > 1 and not self.takes_pairs:
            raise InputError("This model has no token type for a second text. Give it a single text.")
        found = self.raw(*texts)
        ids, types = found["input_ids"], found.get("token_type_ids") if self.takes_types else None
        # A typed "[SEP]" has the id of the template's, so only the sequence ids tell them apart.
        spans = [
            None if which is None else Span(segments[which], *trimmed(texts[which], *offsets))
            for which, offsets in zip(found.sequence_ids(), found["offset_mapping"], strict=True)
        ]
        return list(map(Token, ids, spans, types or [None] * len(ids), [0] * len(ids), found.word_ids()))

    def read(
        self,
        tokens: Sequence[Token],
        long: Long,
        kept: Counter[int] | None = None,
        has_windows: bool = True,
        cuts_the_start: bool = False,
    ) -> Reading:
        """Returns the tokens whole if they fit in the model, and otherwise as `long` says.

        Truncation leaves each segment as many tokens as `kept` says. By default it cuts only the first
        segment that there is.
        """
        length, segments = len(tokens), [token.span and token.span.segment for token in tokens]
        if self.max_tokens is None or length <= self.max_tokens:
            return Reading([np.arange(length)])
        if long == "window" and has_windows:
            return Reading(split_into_windows(segments, self.max_tokens))
        too_long = f"The text has {length:,} tokens and the model reads at most {self.max_tokens:,}."
        if not has_windows:
            too_long = f"The prompt and the answer need {length:,} tokens, of at most {self.max_tokens:,}."
        if long != "truncate":
            raise InputError(f"{too_long} Shorten it, or set long to {'window or ' * has_windows}truncate.")
        if kept is None:
            kept = Counter(segment for segment in segments if segment is not None)
            kept[min(kept, default=0)] -= length - self.max_tokens
        if min(kept.values(), default=0) < 1:
            raise InputError(
                f"The prompt, the question or the answer leaves the text no room in the {self.max_tokens:,} "
                "tokens that the model reads. Shorten them."
            )
        owners = np.array(segments, dtype=float)
        side = -1 if cuts_the_start or self.tokenizer.truncation_side == "left" else 1
        positions = [np.flatnonzero(owners == segment)[::side][:count] for segment, count in kept.items()]
        return Reading(
            [np.sort(np.concatenate([np.flatnonzero(np.isnan(owners)), *positions]))],
            [
                f"{too_long} It was truncated: the words that the model never saw have no score."
                + " Set long to window to read all of it." * has_windows
            ],
        )


def max_tokens(model: Any, tokenizer: Any = None) -> int | None:
    """Returns the most tokens that the model and any tokenizer allow, or None if they have no limit."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding_index := getattr(table, "padding_idx", None)) is not None:
        positions -= padding_index + 1  # RoBERTa and its relatives count positions from there
    limits = positions, getattr(tokenizer, "model_max_length", 0)
    return min((int(n) for n in limits if 0 < n < _NO_LIMIT), default=None)


def check_long(long: object) -> None:
    if long is not None and long not in LONG_VALUES:
        raise unknown("value of long", long, map(str, LONG_VALUES))


def checked_input(example: Example) -> list[str]:
    """Returns the example's texts for the model, or raises InputError. Some of a list's may be empty."""
    if not example.is_list:
        return checked_texts(example.texts)
    texts = [checked_text(segment.name, segment.text) for segment in example.segments]
    if len(texts) > MOST_SEGMENTS:
        raise InputError(
            f"The list has {len(texts):,} items, and the limit is {MOST_SEGMENTS:,}. Shorten it."
        )
    context = [text for text, counts in zip(texts, in_context(example.segments), strict=True) if counts]
    if not checked_text("list", "".join(context)).strip():
        raise InputError("The list has only empty texts. Give one with at least one word.")
    return texts


def checked_texts(texts: Sequence[object]) -> list[str]:
    """Returns the texts for the model, without an empty last one, or raises InputError."""
    names = ["text", "second text", *(f"text {number}" for number in range(3, len(texts) + 1))]
    checked = list(map(checked_text, names, texts))
    if not checked[0].strip():
        raise InputError("The text is empty or only white space. Give a text with at least one word.")
    return checked if checked[-1] else checked[:-1]


def checked_text(name: str, value: object) -> str:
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
    return str(value)
