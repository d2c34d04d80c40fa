"""Text generation: the log-probability of an answer, or of one phrase in it."""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import SCORED, Tokenized, Written
from whyword.model.head import Head
from whyword.model.task import Options
from whyword.model.tokens import Encoder, Long, Reading, Token, checked_text, max_tokens
from whyword.tasks.focus import locate
from whyword.tasks.language_models.base import LanguageModel, answer_tokens
from whyword.tasks.language_models.origins import common_length
from whyword.tasks.language_models.prompts import Piece
from whyword.text.json_places import Part
from whyword.text.units import parts_of_answer


class Generation(LanguageModel):
    name = "text-generation"
    model_kind = "language model"
    takes = frozenset({"prompt", "system", "max_new_tokens", "pipeline", "answer", "focus"})
    long = "error"

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self._own_answer = lru_cache(maxsize=1024)(self._generate)  # each method asks for the same answer
        needs_an_end = self.prompt.chat is not None and self.prompt.chat.leaves_reasoning_open
        self.samples = [
            replace(sample, answer="</think>" * needs_an_end + "It is.") for sample in self.samples
        ]

    def forget(self) -> None:
        self._own_answer.cache_clear()

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        logged = example.reply and self.prompt.conversations.reply(example.segments, example.reply)
        if example.answer is None:
            prompt, _, warnings = self.prompt.tokenize(example.segments)
            most = wanted = self.decoding.most_tokens(len(prompt))
            if (long != "truncate" or example.is_list) and self._shares_the_limit and self.encoder.max_tokens:
                most = max(1, min(most, self.encoder.max_tokens - len(prompt)))
            reading = self._read(example, prompt, most, long)
            ids = tuple(prompt[position].id for position in reading.rows[0])
            answer, pieces, is_whole = self._own_answer(ids, most)
            if not is_whole:
                remedy = "Raise max_new_tokens" if most == wanted else "Shorten the text"
                warnings.append(f"The answer was stopped after {most} tokens. {remedy} for more.")
        else:
            if not (answer := checked_text("answer", logged.text if logged else example.answer)).strip():
                raise InputError("The answer is empty. Give one, or leave it out to explain the model's own.")
            prompt, pieces, warnings = self.with_answer(example, answer, logged.write if logged else None)
            warnings += self.prompt.conversations.notes_on(example.reply) if example.reply else []
            reading = self._read(example, prompt, len(pieces), long)
        focus, subject = None, dict[str, Any](answer=answer)
        parts = logged.parts if logged and logged.parts else parts_of_answer(answer)
        if example.focus is not None:
            focus, notes = locate(example.focus, answer, "answer")
            subject["focus"], warnings = list(focus), warnings + notes
            parts = [Part(focus, dict(parts).get(focus))]
        reply = answer_tokens(pieces, focus)
        scored = [position for position, token in enumerate(reply) if token.mark == SCORED]
        count = scored[-1] + 1  # later tokens have no effect on these
        tokens = prompt + reply[:count]
        reading = Reading([np.r_[reading.rows[0], len(prompt) : len(tokens)]], [*reading.warnings, *warnings])
        head = Head(((answer[slice(*focus)] if focus else answer).strip(),), "answer", len(scored))
        written = Written(answer, [piece.place for piece in pieces[:count]], parts, self.has_cache)
        return Tokenized(tokens, reading, head, subject, written=written)

    @property
    def _shares_the_limit(self) -> bool:
        """Whether an answer takes up the prompt's room. It does not in T5, which has no position table."""
        return self.is_causal or max_tokens(self.model) is not None

    def _read(self, example: Example, prompt: list[Token], room: int, long: Long) -> Reading:
        """Returns the prompt's tokens that fit beside an answer of `room` tokens."""
        room *= self._shares_the_limit
        self.require_room(example, len(prompt) + room)
        # A text that the model is to continue keeps its end.
        continues = self.is_causal and (last := prompt[-1].span) is not None and last.segment == 0
        padded = prompt + [Token(0)] * room
        rows, warnings = self.encoder.read(padded, long, has_windows=False, cuts_the_start=continues)
        return Reading([rows[0][: len(rows[0]) - room]], warnings)

    def _generate(self, prompt: tuple[int, ...], most: int) -> tuple[str, list[Piece], bool]:
        """Returns the model's answer, its tokens as they were generated, and whether it ended."""
        with self.kernels:
            tokenizer, (made, is_whole) = self.encoder.tokenizer, self.decoding.generate(prompt, most)

        def decoded(count: int) -> str:
            return str(
                tokenizer.decode(made[:count], skip_special_tokens=True, clean_up_tokenization_spaces=False)
            )

        if not (answer := decoded(len(made))).strip():
            raise InputError(
                "The model's own answer is empty. Change the prompt, or give the answer to explain."
            )
        edges = [common_length(decoded(count), answer) for count in range(len(made) + 1)]
        # A token with only the first bytes of a character adds nothing to the text, but covers it.
        places = [(start, max(end, start + 1)) for start, end in pairwise(edges)]
        special = {id_ for id_, token in tokenizer.added_tokens_decoder.items() if token.special}
        return (
            answer,
            [Piece(id_, None if id_ in special else p) for id_, p in zip(made, places, strict=True)],
            is_whole,
        )
