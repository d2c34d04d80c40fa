"""Puts the user's texts into a language model's prompt, and tokenizes the prompt with an answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import regex

from whyword.errors import InputError, first_line
from whyword.model.tokens import Encoder, Token
from whyword.text.units import Span, trimmed

_PLACEHOLDERS = "{text}", "{text_pair}"
_WITH_A_QUESTION = "Context: {text}\n\nQuestion: {text_pair}"
_STAND_IN = "\ue000whyword\ue000"  # shows where a chat template puts the user's message
_NEEDS_NO_SPACE = regex.compile(r"[\s.,;:!?\p{Pe}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


class Piece(NamedTuple):
    """A token, with its offsets. They are None for a special token that the tokenizer has added."""

    id: int
    place: tuple[int, int] | None


@dataclass(frozen=True)
class Prompt:
    encoder: Encoder
    template: str | None
    system: str | None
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
        prompt, places = self._rendered(texts)
        if self.is_causal and answer:
            pieces, reply = self._continued(prompt, list(places.values()), answer)
        else:
            pieces = self._pieces(prompt, list(places.values()))
            reply = self._pieces(answer, [Span(0, 0, len(answer))]) if answer else []
        for own in (reply, pieces if self.is_causal else []):
            while own and own[-1].place is None:  # an end token that the tokenizer has added
                own.pop()
        return [Token(id_, place and _span(place, places, prompt)) for id_, place in pieces], reply

    def _continued(self, prompt: str, typed: list[Span], answer: str) -> tuple[list[Piece], list[Piece]]:
        """Tokenizes the answer together with the prompt, after a space where a writer would put one."""
        before = prompt if prompt[-1].isspace() or _NEEDS_NO_SPACE.match(answer) else f"{prompt} "
        pieces = self._pieces(before + answer, [*typed, Span(0, len(before), len(before + answer))])
        # A space at the prompt's end counts as the answer's, because most tokenizers join it to a word.
        end, shift = len(prompt.rstrip(" ")), len(before)
        first = next((i for i, (_, place) in enumerate(pieces) if place and place[1] > end), len(pieces))
        reply = [Piece(id_, p and (max(p[0] - shift, 0), max(p[1] - shift, 0))) for id_, p in pieces[first:]]
        return pieces[:first], reply

    @property
    def _is_chat(self) -> bool:
        return bool(self.encoder.tokenizer.chat_template)

    def _rendered(self, texts: Sequence[str]) -> tuple[str, dict[int, Span]]:
        """Returns the whole prompt and, by where each of the user's texts begins, the part that it fills."""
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
        prompt, offset, (first, last) = self._in_chat(message)
        return prompt, {
            offset + start: Span(
                segment, offset + max(start, first), offset + min(start + len(texts[segment]), last)
            )
            for segment, start in starts.items()
        }

    def _in_chat(self, message: str) -> tuple[str, int, tuple[int, int]]:
        """Returns the prompt, where the message begins in it, and which slice of the message it holds."""
        if not self._is_chat:
            before = "" if self.system is None else f"{self.system}\n\n"
            return before + message, len(before), (0, len(message))
        before, found, after = self._chat(_STAND_IN).partition(_STAND_IN)
        prompt = self._chat(message)
        for start, end in ((0, len(message)), trimmed(message, 0, len(message))):
            if found and prompt == before + message[start:end] + after:
                return prompt, len(before) - start, (start, end)
        raise InputError(
            "The chat template rewrites the text, so scores cannot be tied to it. Use another one."
        )

    def _chat(self, message: str) -> str:
        system = [] if self.system is None else [{"role": "system", "content": self.system}]
        messages, tokenizer = [*system, {"role": "user", "content": message}], self.encoder.tokenizer
        try:
            return str(tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))
        except Exception as error:  # a template raises whatever its author chose
            remedy = "Put the system prompt into the prompt." if system else "Check the tokenizer."
            raise InputError(f"The chat template fails ({first_line(error):.200}). {remedy}") from error

    def _pieces(self, text: str, typed: Sequence[Span]) -> list[Piece]:
        """Tokenizes the text. In the `typed` parts, the name of a special token is ordinary text."""
        found = self.encoder.raw(text, add_special_tokens=not self._is_chat)  # a chat template holds its own
        added = self.encoder.tokenizer.added_tokens_decoder
        names = {id_: token.content for id_, token in added.items() if token.special}
        pieces: list[Piece] = []
        places, segments = found["offset_mapping"], found.sequence_ids()
        for id_, (start, end), segment in zip(found["input_ids"], places, segments, strict=True):
            is_a_name = names.get(id_) == text[start:end].strip()
            if is_a_name and any(own.start < end and start < own.end for own in typed):
                pieces += self._spelled_out(text, start, end)
            else:
                pieces.append(Piece(id_, None if segment is None else (start, end)))
        return pieces

    def _spelled_out(self, text: str, start: int, end: int) -> Iterator[Piece]:
        """Tokenizes a special token's name in two parts, since some vocabularies also hold it as a word."""
        last = trimmed(text, start, end)[1] - 1
        for first, own in ((start, text[start:last]), (last, text[last:end])):
            found: Any = self.encoder.raw(own, add_special_tokens=False)
            for id_, (left, right) in zip(found["input_ids"], found["offset_mapping"], strict=True):
                yield Piece(id_, (first + left, first + right))


def _span(place: tuple[int, int], places: dict[int, Span], prompt: str) -> Span | None:
    """Returns the part of a user's text that a token covers, or None if the token is the template's."""
    start, end = trimmed(prompt, *place)
    for origin, (segment, first, last) in places.items():
        is_inside = first <= start <= end <= last and first < end
        if is_inside or prompt[max(start, first) : min(end, last)].strip():
            return Span(segment, max(start, first) - origin, min(end, last) - origin)
    return None
