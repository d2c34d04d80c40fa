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
        if self.template is not None and [self.template.count(p) for p in _PLACEHOLDERS] not in (
            [1, 0],
            [1, 1],
        ):
            raise InputError(
                f"The prompt {self.template!r:.100} must have {{text}} once, and {{text_pair}} at most once. "
                "Put them where the text and the question go."
            )

    @property
    def takes_a_pair(self) -> bool:
        return self.template is None or _PLACEHOLDERS[1] in self.template

    def tokenize(self, texts: Sequence[str], answer: str = "") -> tuple[list[Token], list[Piece]]:
        """Returns the prompt's tokens, and the answer's with their offsets in the answer.

        An answer that continues the prompt is tokenized with it, after a space where a writer would put one.
        """
        prompt, places = self._rendered(texts)
        reply: list[Piece] = []
        if self.is_causal and answer:
            before = prompt if prompt[-1].isspace() or _NEEDS_NO_SPACE.match(answer) else f"{prompt} "
            typed = [*places.values(), Span(0, len(before), len(before + answer))]
            pieces = self._pieces(before + answer, typed)
            # A space at the prompt's end counts as the answer's, because most tokenizers join it to a word.
            first = next(
                (i for i, p in enumerate(pieces) if p.place and p.place[1] > len(prompt.rstrip(" "))),
                len(pieces),
            )
            for id_, place in pieces[first:]:
                reply.append(
                    Piece(id_, place and (max(place[0] - len(before), 0), max(place[1] - len(before), 0)))
                )
            pieces = pieces[:first]
        else:
            pieces = self._pieces(prompt, list(places.values()))
            if answer:
                reply = self._pieces(answer, [Span(0, 0, len(answer))])
        for own in (reply, pieces if self.is_causal else []):
            while own and own[-1].place is None:  # an end token that the tokenizer has added
                own.pop()
        return [Token(id_, place and _span(place, places, prompt)) for id_, place in pieces], reply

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
        try:
            messages = [*system, {"role": "user", "content": message}]
            return str(
                self.encoder.tokenizer.apply_chat_template(
                    messages, tokenize=False, add_generation_prompt=True
                )
            )
        except Exception as error:  # a template raises whatever its author chose
            remedy = "Put the system prompt into the prompt." if system else "Check the tokenizer."
            raise InputError(f"The chat template fails ({first_line(error):.200}). {remedy}") from error

    def _pieces(self, text: str, typed: Sequence[Span]) -> list[Piece]:
        """Tokenizes the text. In the `typed` parts, the name of a special token is ordinary text."""
        found = self.encoder.raw(text, add_special_tokens=not self._is_chat)  # a chat template holds its own
        special = {id_ for id_, token in self.encoder.tokenizer.added_tokens_decoder.items() if token.special}
        pieces: list[Piece] = []
        for id_, segment, place in zip(
            found["input_ids"], found.sequence_ids(), found["offset_mapping"], strict=True
        ):
            is_typed = (
                segment is not None
                and id_ in special
                and any(s.start < place[1] and place[0] < s.end for s in typed)
            )
            is_typed = is_typed and text[
                slice(*place)
            ].strip() == self.encoder.tokenizer.convert_ids_to_tokens(id_)
            pieces += (
                self._spelled_out(text, *place)
                if is_typed
                else [Piece(id_, None if segment is None else place)]
            )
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
