"""Puts the user's texts into a language model's prompt, and tokenizes the prompt with an answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import regex

from whyword.errors import InputError
from whyword.model.tokens import Encoder, Token
from whyword.tasks.language_models.chat import Chat
from whyword.tasks.templates import STAND_INS, Places, places_in, span_of
from whyword.text.units import Span, trimmed

_PLACEHOLDERS = "{text}", "{text_pair}"
_WITH_A_QUESTION = "Context: {text}\n\nQuestion: {text_pair}"
_NEEDS_NO_SPACE = regex.compile(r"[\s.,;:!?\p{Pe}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


class Piece(NamedTuple):
    """A token, with its offsets. They are None for a special token that the tokenizer has added."""

    id: int
    place: tuple[int, int] | None


@dataclass(frozen=True)
class Prompt:
    encoder: Encoder
    template: str | None
    chat: Chat | None
    opening: str  # what comes first if there is no chat template
    adds_special_tokens: bool
    is_causal: bool  # whether the answer continues the prompt, and is not read by a decoder of its own

    def __post_init__(self) -> None:
        first, second = map((self.template or "").count, _PLACEHOLDERS)
        if self.template is not None and (first != 1 or second > 1):
            raise InputError(
                f"The prompt {self.template!r:.100} must have {{text}} once, and {{text_pair}} at most once. "
                "Put them where the text and the question go."
            )

    @property
    def takes_a_pair(self) -> bool:
        return self.template is None or _PLACEHOLDERS[1] in self.template

    def tokenize(self, texts: Sequence[str], answer: str = "") -> tuple[list[Token], list[Piece]]:
        """Returns the prompt's tokens, and the answer's with their offsets in the answer."""
        if not (answer and self.is_causal):
            prompt, places = self._rendered(texts, self.chat.asking if self.chat else self.opening.__add__)
            pieces = self._pieces(prompt, list(places.values()))
            reply = self._pieces(answer, [Span(0, 0, len(answer))], is_target=True) if answer else []
            _pop_added_tokens(reply)
        else:
            write = self.chat.before(answer) if self.chat else self.opening.__add__
            prompt, places = self._rendered(texts, write)
            pieces, reply = self._continued(prompt, list(places.values()), answer)
            pieces += _pop_added_tokens(reply)  # `generate` gets them at the end of the prompt
        return [Token(id_, place and span_of(place, places, prompt)) for id_, place in pieces], reply

    def message(self, texts: Sequence[str]) -> tuple[str, dict[int, int]]:
        """Returns the template with the texts in it, and where each of them begins."""
        template = self.template or (_WITH_A_QUESTION if len(texts) > 1 else _PLACEHOLDERS[0])
        if (_PLACEHOLDERS[1] in template) != (len(texts) > 1):
            raise InputError(
                "The prompt has no {text_pair} for the second text. Add it, or drop that text."
                if len(texts) > 1
                else "The prompt has {text_pair}, but there is no second text. Give one, or remove that."
            )
        message, starts = "", {}
        for part in regex.split(r"(\{text(?:_pair)?\})", template):
            if part in _PLACEHOLDERS:
                starts[_PLACEHOLDERS.index(part)] = len(message)
            message += texts[_PLACEHOLDERS.index(part)] if part in _PLACEHOLDERS else part
        return message, starts

    def _rendered(self, texts: Sequence[str], write: Callable[[str], str]) -> tuple[str, Places]:
        """Returns the prompt that `write` makes of the message, and the places of the user's texts."""
        message, starts = self.message(texts)
        prompt = write(message)
        if len(found := places_in(prompt, write(STAND_INS[0]), [message])) != 1:
            raise InputError("The chat template drops or repeats the user's message. Use another one.")
        ((origin, (_, first, last)),) = found.items()
        return prompt, {
            origin + start: Span(
                segment, max(origin + start, first), min(origin + start + len(texts[segment]), last)
            )
            for segment, start in starts.items()
        }

    def _continued(self, prompt: str, typed: list[Span], answer: str) -> tuple[list[Piece], list[Piece]]:
        """Tokenizes the answer together with the prompt. Plain text gets a space where a writer puts one."""
        is_joined = self.chat or prompt[-1].isspace() or _NEEDS_NO_SPACE.match(answer)
        before = prompt if is_joined else f"{prompt} "
        start, end = trimmed(answer, 0, len(answer)) if self.chat and self.chat.trims_answers else (0, None)
        whole = before + answer[start:end]
        pieces = self._pieces(whole, [*typed, Span(0, len(before), len(whole))])
        # A space at the prompt's end counts as the answer's, because most tokenizers join it to a word.
        edge, shift = len(prompt.rstrip(" ")), len(before) - start
        first = next((i for i, (_, place) in enumerate(pieces) if place and place[1] > edge), len(pieces))
        reply = [Piece(id_, p and (max(p[0] - shift, 0), max(p[1] - shift, 0))) for id_, p in pieces[first:]]
        return pieces[:first], reply

    def _pieces(self, text: str, typed: Sequence[Span], is_target: bool = False) -> list[Piece]:
        """Tokenizes the text. In the `typed` parts, the name of a special token is ordinary text."""
        if is_target:
            found = self.encoder.raw(text_target=text, add_special_tokens=self.chat is None)
        else:
            found = self.encoder.raw(text, add_special_tokens=self.adds_special_tokens)
        added = self.encoder.tokenizer.added_tokens_decoder
        names = {id_: token.content for id_, token in added.items() if token.special}
        pieces: list[Piece] = []
        places, segments = found["offset_mapping"], found.sequence_ids()
        for id_, (start, end), segment in zip(found["input_ids"], places, segments, strict=True):
            is_a_name = names.get(id_) == text[start:end].strip()
            if is_a_name and any(span.start < end and start < span.end for span in typed):
                pieces += self._spelled_out(text, start, end)
            else:
                pieces.append(Piece(id_, None if segment is None else (start, end)))
        return pieces

    def _spelled_out(self, text: str, start: int, end: int) -> Iterator[Piece]:
        """Tokenizes a special token's name in two parts, since some vocabularies also hold it as a word."""
        last = trimmed(text, start, end)[1] - 1
        for first, part in ((start, text[start:last]), (last, text[last:end])):
            found: Any = self.encoder.raw(part, add_special_tokens=False)
            for id_, (left, right) in zip(found["input_ids"], found["offset_mapping"], strict=True):
                yield Piece(id_, (first + left, first + right))


def _pop_added_tokens(pieces: list[Piece]) -> list[Piece]:
    """Removes and returns the special tokens that the tokenizer has added at the end."""
    added: list[Piece] = []
    while pieces and pieces[-1].place is None:
        added.insert(0, pieces.pop())
    return added
