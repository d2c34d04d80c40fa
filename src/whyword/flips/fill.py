"""Suggests replacements for a word, from a masked language model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex
import torch
from torch import nn

from whyword.errors import InputError
from whyword.model.files.checkpoints import Source, own_tokenizer, read_config, read_weights
from whyword.model.network.borrowing import plain_torch
from whyword.model.network.devices import usable_device
from whyword.model.network.engine import own_pass
from whyword.model.network.kernels import Kernels
from whyword.model.tokens import Encoder
from whyword.text.deletion import in_the_case_of

SUGGESTIONS = 5  # for each word
_CONSIDERED = 100  # of the likeliest tokens
_CONTEXT = 64  # the most tokens that are read on each side of the word
_WHOLE_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
_REMEDY = "Use one such as distilbert/distilbert-base-uncased."


@dataclass(frozen=True)
class FillModel:
    """A masked language model, as `load_fill_model` gives it. It keeps no state between texts."""

    name: str
    model: nn.Module
    encoder: Encoder

    def suggestions(self, text: str, start: int, end: int) -> list[str]:
        """Returns the likeliest whole words for the place `[start:end]`, other than the one that is there."""
        tokenizer, word = self.encoder.tokenizer, text[start:end]
        ids, position = self._masked(text, start, end)
        self.encoder.require_embeddings(ids)
        with plain_torch(), own_pass(self.model, len(ids)), Kernels():
            inputs = torch.tensor([ids], device=next(self.model.parameters()).device)
            logits = self.model(input_ids=inputs, attention_mask=torch.ones_like(inputs))[0][0, position]
        found, before = {word.casefold(): word}, text[max(0, start - 1) : start]
        for id_ in logits[: len(tokenizer)].argsort(descending=True)[:_CONSIDERED].tolist():
            new = tokenizer.decode([id_], skip_special_tokens=True).strip()
            # The piece of a word, such as "ing", is another token when it is typed as a word of its own.
            if _WHOLE_WORD.fullmatch(new) and self._ids(before + new) == [*self._ids(before.strip(" ")), id_]:
                found.setdefault(new.casefold(), in_the_case_of(word, new))
            if len(found) > SUGGESTIONS:
                break
        return list(found.values())[1:]

    def _ids(self, text: str) -> Sequence[int]:
        return list(self.encoder.raw(text, add_special_tokens=False)["input_ids"])

    def _masked(self, text: str, start: int, end: int) -> tuple[list[int], int]:
        """Returns the tokens around the word, with one mask in its place, and the mask's position."""
        frame = self.encoder.tokenize([self.encoder.tokenizer.mask_token])
        ids = [token.id for token in frame]
        position = ids.index(self.encoder.tokenizer.mask_token_id)
        side = min(_CONTEXT, ((self.encoder.max_tokens or 4 * _CONTEXT) - len(ids)) // 2)
        reach = 20 * _CONTEXT  # characters, so that a long text is not tokenized whole for each word
        left = self._ids(text[max(0, start - reach) : start].rstrip(" "))[-side:]
        right = self._ids(text[end : end + reach])[:side]
        opening = [token.id for token in frame[:position] if token.span is None]
        return [*opening, *left, ids[position], *right, *ids[position + 1 :]], len(opening) + len(left)


def load_fill_model(source: Any, device: str | torch.device | None = None) -> FillModel:
    """Loads a masked language model once, for any number of calls of `flip`.

    Args:
        source: A hub name, a folder, a fill-mask pipeline, or a live (model, tokenizer) tuple.
        device: Where to run a model that is loaded by name or folder. A live one stays where it is.

    Raises:
        InputError: It is no trained masked language model.
    """
    if isinstance(source, FillModel):
        return source
    if isinstance(source, str | os.PathLike):
        name, place = os.fspath(source), Source(os.fspath(source))
        with plain_torch(), torch.random.fork_rng(devices=[]):
            model, missing, mismatched, _ = read_weights(
                place, "AutoModelForMaskedLM", "masked language model", config=read_config(place)
            )
            if missing or mismatched:
                raise InputError(
                    f"{name!r} is not a trained masked language model: it has no fitting weights for "
                    f"{(missing + mismatched)[0]}. {_REMEDY}"
                )
            model, tokenizer = model.to(usable_device(device)), own_tokenizer(place)
    else:
        parts: Any = getattr(source, "model", None), getattr(source, "tokenizer", None)
        model, tokenizer = source if isinstance(source, tuple) and len(source) == 2 else parts
        if tokenizer is None or not any(c.__name__.endswith("ForMaskedLM") for c in type(model).__mro__):
            raise InputError(
                f"This {type(source).__name__} is no masked language model with its tokenizer. Give a name, "
                "a folder, a fill-mask pipeline or a (model, tokenizer) tuple as the fill model."
            )
        name, tokenizer = model.name_or_path or type(model).__name__, own_tokenizer(tokenizer)
    if tokenizer.mask_token_id is None:
        raise InputError(f"The fill model {name!r} has no mask token. {_REMEDY}")
    return FillModel(name, model, Encoder.of(model, tokenizer))
