"""Calls a model's `generate` with the settings of its checkpoint and its pipeline, but without sampling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from whyword.errors import InputError
from whyword.model.files.checkpoints import quiet
from whyword.model.network.engine import own_pass
from whyword.model.tokens import Encoder
from whyword.model.vocabulary import Vocabulary
from whyword.tasks.language_models.prompts import Piece

_MAX_NEW_TOKENS = 64
# One answer, and always the same. Compiling would cost more than it saves, and stay on the user's model.
REPEATABLE = {"do_sample": False, "num_return_sequences": 1, "disable_compile": True}


@dataclass(frozen=True)
class Decoding:
    model: Any
    encoder: Encoder
    given: Mapping[str, Any]  # keywords of `generate`, which come before the model's generation config

    def setting(self, name: str) -> Any:
        return self.given.get(name, getattr(self.model.generation_config, name, None))

    def most_tokens(self, prompt_length: int) -> int:
        """Returns the longest answer's length. A checkpoint's own limit counts only if it is below ours."""
        used = 1 if self.model.config.is_encoder_decoder else prompt_length
        given, stored = (
            each.get("max_new_tokens") or (each["max_length"] - used if each.get("max_length") else None)
            for each in (self.given, vars(self.model.generation_config))
        )
        if given is not None and given < 1:
            raise InputError(
                f"The prompt has {used:,} tokens, so the pipeline's max_length leaves no room for an answer. "
                "Shorten the text, or give max_new_tokens."
            )
        return int(
            given or (stored if stored is not None and 0 < stored < _MAX_NEW_TOKENS else _MAX_NEW_TOKENS)
        )

    def start_token(self) -> int:
        """Returns the token that an encoder-decoder's decoder reads first."""
        stored = (
            self.setting("decoder_start_token_id"),
            getattr(self.model.config, "decoder_start_token_id", None),
        )
        start = next((each for each in stored if each is not None), None)
        if start is None and getattr(self.encoder.tokenizer, "tgt_lang", None):  # mBART begins with that
            start = self.encoder.tokenizer.convert_tokens_to_ids(self.encoder.tokenizer.tgt_lang)
        return int(self.setting("bos_token_id") if start is None else start)

    def as_generated(self, answer: list[Piece]) -> list[Piece]:
        """Returns an answer's tokens, after any first token that `generate` forces, such as a language's."""
        if not self.model.config.is_encoder_decoder:
            return answer
        if (forced := self.setting("forced_bos_token_id")) is not None:
            return [Piece(forced, None), *answer[bool(answer and answer[0].place is None) :]]
        return answer

    def keywords(self, prompt: Sequence[int]) -> dict[str, Any]:
        """Returns the keywords of `generate` for one prompt."""
        start = {"decoder_start_token_id": self.start_token()} if self.model.config.is_encoder_decoder else {}
        self.encoder.require_embeddings([*prompt, *start.values(), self.setting("forced_bos_token_id") or 0])
        ids = torch.tensor([prompt], device=Vocabulary.of(self.model, self.encoder).device)
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        return {"tokenizer": self.encoder.tokenizer, **self.given, **start, **REPEATABLE, **inputs}

    def generate(self, prompt: Sequence[int], most: int) -> tuple[list[int], bool]:
        """Returns the tokens of the model's answer, and whether it ended before it had `most` of them."""
        keywords = self.keywords(prompt) | {"max_new_tokens": most, "return_dict_in_generate": False}
        with own_pass(self.model, len(prompt)), quiet():
            row = self.model.generate(**keywords)[0].tolist()
        before = [self.start_token()] if self.model.config.is_encoder_decoder else list(prompt)
        if row[: len(before)] != before:
            raise InputError("`generate` rewrites the prompt, as it does with token_healing. Turn that off.")
        made, ends = row[len(before) :], self.setting("eos_token_id")
        is_forced = self.setting("forced_eos_token_id") is not None
        return made, len(made) < most or (
            made[-1] in (ends if isinstance(ends, list) else [ends]) and not is_forced
        )
