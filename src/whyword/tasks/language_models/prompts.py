"""Puts the user's texts into a language model's prompt, and tokenizes the prompt with an answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import regex

from whyword.errors import InputError
from whyword.model.tokens import Encoder, Token
from whyword.tasks.language_models.chat import Chat
from whyword.tasks.language_models.conversations import ConversationWriter, Writer
from whyword.tasks.language_models.origins import Origins, locator
from whyword.tasks.templates import STAND_INS, places_in
from whyword.text.segments import Segment, in_context, is_conversation
from whyword.text.units import Span, trimmed

_PLACEHOLDERS = "{text}", "{text_pair}"
_WITH_A_QUESTION = "Context: {text}\n\nQuestion: {text_pair}"
_SANITIZING = "sanitize_control_tokens"
_BETWEEN_DOCUMENTS = "\n\n"
_NEEDS_NO_SPACE = regex.compile(r"[\s.,;:!?\p{Pe}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


class Piece(NamedTuple):
    """A token, with its offsets. They are None for a special token that the tokenizer has added."""

    id: int
    place: tuple[int, int] | None


class Tokens(NamedTuple):
    prompt: list[Token]
    answer: list[Piece]  # with their offsets in the answer
    notes: list[str]  # what the user must know of how the prompt was written


def check_template(template: str | None) -> None:
    first, second = map((template or "").count, _PLACEHOLDERS)
    if template is not None and (first != 1 or second > 1):
        raise InputError(
            f"The prompt {template!r:.100} must have {{text}} once, and {{text_pair}} at most once. "
            "Put them where the text and the question go."
        )


def user_message(template: str | None, segments: Sequence[Segment]) -> tuple[str, dict[int, int]]:
    """Returns the template with a text or documents and any question in it, and where each segment begins."""
    count = sum(in_context(segments))
    fillings = [[each.text for each in segments[:count]], [each.text for each in segments[count:]]]
    has_question = any(fillings[1])
    template = template or (_WITH_A_QUESTION if has_question else _PLACEHOLDERS[0])
    if (_PLACEHOLDERS[1] in template) != has_question:
        raise InputError(
            "The prompt has no {text_pair} for the second text. Add it, or drop that text."
            if has_question
            else "The prompt has {text_pair}, but there is no second text. Give one, or remove that."
        )
    message, starts = "", dict[int, int]()
    for part in regex.split(r"(\{text(?:_pair)?\})", template):
        texts = [part]
        if part in _PLACEHOLDERS:
            texts, first = fillings[_PLACEHOLDERS.index(part)], count * _PLACEHOLDERS.index(part)
            lengths = (len(text) + len(_BETWEEN_DOCUMENTS) for text in texts[:-1])
            starts |= enumerate(accumulate(lengths, initial=len(message)), first)
        message += _BETWEEN_DOCUMENTS.join(texts)
    return message, starts


@dataclass(frozen=True)
class Prompt:
    encoder: Encoder
    template: str | None
    chat: Chat | None
    opening: str  # what comes first if there is no chat template
    adds_special_tokens: bool
    is_causal: bool  # whether the answer continues the prompt, and is not read by a decoder of its own

    def __post_init__(self) -> None:
        check_template(self.template)

    @property
    def takes_a_pair(self) -> bool:
        return self.template is None or _PLACEHOLDERS[1] in self.template

    @cached_property
    def conversations(self) -> ConversationWriter:
        if self.chat is None:
            raise InputError(
                "Messages need a chat template, and this model is not asked through one. Use a chat model, "
                "or give the prompt as one text."
            )
        if self.template is not None:
            raise InputError("Messages are the whole prompt, so they have no use for prompt. Drop it.")
        return ConversationWriter(self.chat)

    def tokenize(self, segments: Sequence[Segment], answer: str = "", write: Writer | None = None) -> Tokens:
        """Tokenizes the prompt, and any answer after it. `write` writes a conversation before that answer."""
        is_continued = bool(answer) and self.is_causal
        if is_conversation(segments):
            chat = self.conversations.chat
            write = write or (chat.before(answer) if is_continued else chat.asking)
            prompt, origins, notes = self.conversations.prompt(segments, write)
            typed = None  # the very tokens of `apply_chat_template`
        else:
            plain = self.chat and (self.chat.before(answer) if is_continued else self.chat.asking)
            prompt, origins = self._rendered(segments, plain or self.opening.__add__)
            typed, notes = [span for _, span in origins], []
        if is_continued:
            pieces, reply = self._continued(prompt, typed, answer)
            pieces += _pop_added_tokens(reply)  # `generate` gets them at the end of the prompt
        else:
            pieces = self._pieces(prompt, typed or [])
            reply = self._pieces(answer, [Span(0, 0, len(answer))], is_target=True) if answer else []
            _pop_added_tokens(reply)
        locate = locator(origins, prompt)
        tokens = [Token(id_, place and locate(place)) for id_, place in pieces]
        return Tokens(tokens, reply, notes + (self._typed_special_tokens(segments) if typed is None else []))

    def _rendered(self, segments: Sequence[Segment], write: Callable[[str], str]) -> tuple[str, Origins]:
        """Returns the prompt that `write` makes of the user's message, and the places of the segments."""
        message, starts = user_message(self.template, segments)
        prompt = write(message)
        if len(found := places_in(prompt, write(STAND_INS[0]), [message])) != 1:
            raise InputError("The chat template drops or repeats the user's message. Use another one.")
        ((origin, (_, first, last)),) = found.items()
        places = {
            at: (origin + start, origin + start + len(segments[at].text)) for at, start in starts.items()
        }
        return prompt, [
            (start, Span(at, max(start, first), min(end, last))) for at, (start, end) in places.items()
        ]

    def _typed_special_tokens(self, segments: Sequence[Segment]) -> list[str]:
        """Returns a note if a message holds a special token's name, by which it can pose as another."""
        names = self._special_tokens.values()
        found = [f"{name} in {each.name}" for each in segments for name in names if name in each.text][:1]
        default = getattr(self.encoder.tokenizer, _SANITIZING, False)
        if found and self.conversations.chat.keywords.get(_SANITIZING, default):
            raise InputError(f"With {_SANITIZING}, the tokens of {found[0]} are not known. Remove it.")
        return [
            f"The model reads {each} as its special token, as after apply_chat_template." for each in found
        ]

    @cached_property
    def _special_tokens(self) -> dict[int, str]:
        added = self.encoder.tokenizer.added_tokens_decoder
        return {id_: token.content for id_, token in added.items() if token.special}

    def _continued(
        self, prompt: str, typed: list[Span] | None, answer: str
    ) -> tuple[list[Piece], list[Piece]]:
        """Tokenizes the answer together with the prompt. Plain text gets a space where a writer puts one."""
        is_joined = self.chat or prompt[-1].isspace() or _NEEDS_NO_SPACE.match(answer)
        before = prompt if is_joined else f"{prompt} "
        start, end = trimmed(answer, 0, len(answer)) if self.chat and self.chat.trims_answers else (0, None)
        whole = before + answer[start:end]
        pieces = self._pieces(whole, [] if typed is None else [*typed, Span(0, len(before), len(whole))])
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
        pieces: list[Piece] = []
        places, segments = found["offset_mapping"], found.sequence_ids()
        for id_, (start, end), segment in zip(found["input_ids"], places, segments, strict=True):
            is_a_name = self._special_tokens.get(id_) == text[start:end].strip()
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
