"""Lets sentence-transformers tokenize each text, and ties its tokens to the user's characters."""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

from torch import Tensor

from whyword.errors import InputError
from whyword.model.network.borrowing import frozen
from whyword.model.tokens import TOKENIZING, Encoder, Long, Reading, Token, max_tokens
from whyword.tasks.templates import STAND_INS, places_in, span_of


class _Call(NamedTuple):
    """What the library has asked of the tokenizer for one example, and what it has made of the result."""

    strings: list[str]  # with any prompt and chat template
    keywords: dict[str, Any]
    features: Mapping[str, Any]


class Role(NamedTuple):
    """How the library treats a query, a document or a CrossEncoder's pair."""

    keywords: dict[str, Any]  # of its `preprocess`, such as the prompt
    patterns: list[str]  # the strings that it tokenizes, with stand-ins for the texts
    features: dict[str, Any]  # what its modules get beside the tokens, such as the prompt's length
    limit: int | None


class _Found(Exception):
    """Ends the library's `encode` once it has shown how it would preprocess a text."""


@dataclass(frozen=True)
class LibraryEncoder(Encoder):
    module: Any  # the library's first module, with whyword's copy of the tokenizer
    roles: tuple[Role, ...]  # of a query and a document, or the only one of a pair

    @classmethod
    def of_library(cls, library: Any, methods: Sequence[str]) -> Self:
        """`methods` names the library's method for each role, such as "encode_query"."""
        module, plain = library[0], Encoder.of(library[0].model, library[0].tokenizer)
        probe, roles = STAND_INS if "predict" in methods else STAND_INS[:1], []
        for name in methods:
            call = _called(module, probe, keywords := keywords_of(library, name))
            constants = {key: value for key, value in call.features.items() if not isinstance(value, Tensor)}
            cut = call.keywords.get("max_length") or plain.tokenizer.model_max_length
            is_cut = call.keywords.get("truncation") not in (False, "do_not_truncate")
            limits = [max_tokens(module.model), cut if is_cut and cut < 10**9 else None]
            roles.append(Role(keywords, call.strings, constants, min(filter(None, limits), default=None)))
        return cls(**vars(replace(plain, max_tokens=roles[-1].limit)), module=module, roles=tuple(roles))

    def read_as(
        self, role: Role, texts: Sequence[str], segments: Sequence[int], long: Long
    ) -> tuple[list[Token], Reading]:
        """Returns all the tokens, and the rows to read. A single row has exactly the library's tokens."""
        call = _called(self.module, texts, role.keywords)
        places = [places_in(*pair, texts) for pair in zip(call.strings, role.patterns, strict=True)]

        def tokens_of(**options: Any) -> list[Token]:
            adds = call.keywords.get("add_special_tokens", True)
            found = self.raw(*call.strings, add_special_tokens=adds, **options)
            types = found.get("token_type_ids") if self.takes_types else None
            tokens = []
            for i, (which, place) in enumerate(
                zip(found.sequence_ids(), found["offset_mapping"], strict=True)
            ):
                span = None if which is None else span_of(place, places[which], call.strings[which])
                span = span and span._replace(segment=segments[span.segment])
                tokens.append(Token(found["input_ids"][i], span, types and types[i]))
            return tokens

        tokens, kept = tokens_of(), None
        if long == "truncate" and len(texts) > 1 and role.limit is not None and len(tokens) > role.limit:
            cut = tokens_of(truncation=call.keywords.get("truncation") or True, max_length=role.limit)
            kept = Counter(token.span.segment for token in cut if token.span)
            # The library puts back a chat template's end, in place of the last tokens that were left.
            kept[max(kept, default=0)] -= sum(not t.span for t in tokens) + kept.total() - role.limit
        reading = replace(self, max_tokens=role.limit).read(tokens, long, kept)
        theirs = call.features["input_ids"][call.features["attention_mask"].bool()].tolist()
        if len(reading.rows) == 1 and [tokens[position].id for position in reading.rows[0]] != theirs:
            raise InputError(
                f"sentence-transformers reads other tokens of this text than whyword would ({len(theirs):,} "
                f"and {len(reading.rows[0]):,}). Shorten the text, or pass a function that calls the model."
            )
        return tokens, reading


def keywords_of(library: Any, method: str) -> dict[str, Any]:
    """Returns the keywords with which one of the library's methods preprocesses its input."""

    def preprocess(_inputs: object, **keywords: Any) -> None:
        raise _Found(keywords)

    watched = copy.copy(library)
    watched.preprocess = preprocess
    try:
        with frozen(watched):  # the method would leave the model in evaluation mode
            getattr(watched, method)([("a", "b") if method == "predict" else "a"], show_progress_bar=False)
    except _Found as found:
        return dict(found.args[0])
    raise InputError(f"This model's {method} does not call its preprocess. Pass a function that calls it.")


def _called(module: Any, texts: Sequence[str], keywords: Mapping[str, Any]) -> _Call:
    """Runs the module's `preprocess`, with a tokenizer that notes what it is asked."""
    watched, calls = copy.copy(module), list[tuple[Any, dict[str, Any], Any]]()
    watched.processor = object.__new__(_noting(module.tokenizer.__class__))
    vars(watched.processor).update(vars(module.tokenizer), calls=calls)
    with TOKENIZING:
        features = watched.preprocess([input_of(texts)], **keywords)
    # The library also tokenizes a prompt or a template by itself, to learn its length.
    strings, options, _ = next((call for call in calls if call[2] is features["input_ids"]), calls[-1])
    return _Call([strings] if isinstance(strings, str) else list(strings), options, features)


@cache
def _noting(tokenizer_class: Any) -> Any:
    def call(self: Any, text: Any, **options: Any) -> Any:
        result = tokenizer_class.__call__(self, text, **options)
        self.calls.append((text if isinstance(text, str) else text[0], options, result["input_ids"]))
        return result

    return type(tokenizer_class.__name__, (tokenizer_class,), {"__call__": call})


def input_of(texts: Sequence[str]) -> Any:
    return texts[0] if len(texts) == 1 else tuple(texts)
