"""Text generation: the log-probability of an answer, or of one phrase in it."""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, takewhile
from operator import eq
from typing import Any

import numpy as np
import torch

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.checkpoints import quiet
from whyword.model.encoding import Encoded
from whyword.model.engine import own_pass
from whyword.model.head import Head
from whyword.model.task import Options
from whyword.model.tokens import Encoder, Long, Reading, Token, checked_text, checked_texts
from whyword.model.vocabulary import Vocabulary
from whyword.tasks.focus import locate
from whyword.tasks.language_model import SCORED, LanguageModel, answer_tokens
from whyword.tasks.prompts import Piece
from whyword.text.units import UnitKind

_MAX_NEW_TOKENS = 64
# Each step takes the likeliest token, whatever the checkpoint's own settings for generation say.
_GREEDY = {
    "do_sample": False,
    "num_beams": 1,
    "num_return_sequences": 1,
    "repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
    "min_length": 0,
    "forced_eos_token_id": None,
    "return_dict_in_generate": False,
}


class Generation(LanguageModel):
    name = "text-generation"
    model_kind = "language model"
    takes = frozenset({"prompt", "system", "max_new_tokens", "answer", "focus"})

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self.samples = [replace(sample, answer="It is.") for sample in self.samples]
        self._max_new_tokens = options.max_new_tokens or _MAX_NEW_TOKENS
        self._greedy = lru_cache(maxsize=1024)(self._generate)  # each method asks for the same answer

    def forget(self) -> None:
        self._greedy.cache_clear()

    def encode(self, example: Example, unit: UnitKind, long: Long) -> Encoded:
        texts, warnings = checked_texts(example.text, example.text_pair), []
        if example.answer is None:
            prompt, _ = self.prompt.tokenize(texts)
            reading = self._read(prompt, self._max_new_tokens, long)
            answer, pieces, is_whole = self._greedy(
                tuple(prompt[position].id for position in reading.rows[0])
            )
            if not is_whole:
                warnings = [
                    f"The answer was stopped after {self._max_new_tokens} tokens. Raise max_new_tokens for "
                    "more."
                ]
        else:
            if not (answer := checked_text("answer", example.answer)).strip():
                raise InputError("The answer is empty. Give one, or leave it out to explain the model's own.")
            prompt, pieces = self.prompt.tokenize(texts, answer)
            reading = self._read(prompt, len(pieces), long)
        focus, subject = None, dict[str, Any](answer=answer)
        if example.focus is not None:
            focus, notes = locate(example.focus, answer, "answer")
            subject["focus"], warnings = list(focus), warnings + notes
        reply = answer_tokens(pieces, focus)
        scored = [position for position, token in enumerate(reply) if token.mark == SCORED]
        tokens = prompt + reply[: scored[-1] + 1]  # later tokens have no effect on these
        reading = Reading([np.r_[reading.rows[0], len(prompt) : len(tokens)]], [*reading.warnings, *warnings])
        head = Head(((answer[slice(*focus)] if focus else answer).strip(),), "answer", len(scored))
        return Encoded.of(self.encoder, example, tokens, reading, unit, head, subject=subject)

    def _read(self, prompt: list[Token], room: int, long: Long) -> Reading:
        """Returns the prompt's tokens that fit beside an answer of `room` tokens."""
        rows, warnings = self.encoder.read(prompt + [Token(0)] * room, long, has_windows=False)
        return Reading([rows[0][: len(rows[0]) - room]], warnings)

    def _generate(self, prompt: tuple[int, ...]) -> tuple[str, list[Piece], bool]:
        """Returns the model's greedy answer, its tokens as they were generated, and whether it ended."""
        tokenizer, own = self.encoder.tokenizer, self.model.generation_config.eos_token_id
        ends = {tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])} - {None}
        ids = torch.tensor([prompt], device=Vocabulary.of(self.model, self.encoder).device)
        with own_pass(self.model, len(prompt)), quiet():
            stops = {"max_new_tokens": self._max_new_tokens, "eos_token_id": sorted(ends) or None}
            rows = self.model.generate(input_ids=ids, attention_mask=torch.ones_like(ids), **stops, **_GREEDY)
        *made, last = rows[0, len(prompt) if self.is_causal else 1 :].tolist()
        made += [] if last in ends else [last]

        def decoded(count: int) -> str:
            return str(
                tokenizer.decode(made[:count], skip_special_tokens=True, clean_up_tokenization_spaces=False)
            )

        if not (answer := decoded(len(made))).strip():
            raise InputError(
                "The model's own answer is empty. Change the prompt, or give the answer to explain."
            )
        edges = [sum(takewhile(bool, map(eq, decoded(count), answer))) for count in range(len(made) + 1)]
        # A token with only the first bytes of a character adds nothing to the text, but covers it.
        places = [(start, max(end, start + 1)) for start, end in pairwise(edges)]
        special = set(tokenizer.all_special_ids)
        return (
            answer,
            [Piece(id_, None if id_ in special else p) for id_, p in zip(made, places, strict=True)],
            last in ends,
        )
