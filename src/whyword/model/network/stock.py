"""The stock back end: the model's own forward pass, which every other back end must match."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import torch
from torch import Tensor

from whyword.model.network.borrowing import swapped, temporarily
from whyword.model.network.gating import gated
from whyword.model.network.stored_keys import States
from whyword.model.requests import Batch, Prefix, Scope
from whyword.model.task import Task
from whyword.model.tokens import Encoder, Token
from whyword.model.vocabulary import Vocabulary


@dataclass(frozen=True)
class Stock:
    task: Task

    def __call__(self, batch: Batch, scope: Scope | None = None) -> Tensor:
        model = self.task.model
        with ExitStack() as stack:
            inputs, log_gates, stored = model_inputs(batch), batch.log_gates, States()
            if batch.prefix is not None:
                stored = self._states(batch.prefix, batch.skipped, len(batch.ids))
                inputs[cache_keyword(model)] = cache_of(stored)
                batch = batch.without_prefix()
            stack.enter_context(swapped(model, batch))
            ids, pad_id = batch.ids, stack.enter_context(self._pad_id(batch))
            inputs["input_ids"] = ids if batch.mask is None else ids.masked_fill(~batch.mask, pad_id)
            if log_gates is not None:
                stack.enter_context(gated(model, log_gates, stored))
            if scope:
                stack.enter_context(scope(model))
            # The clone is a last operation, by which a scope sees where the logits came from.
            return self.task.forward(inputs, batch).clone()

    def _states(self, prefix: Prefix, tokens: int, rows: int) -> States:
        """Returns a causal model's keys and values for the prefix's first tokens, once for each row."""
        from transformers import DynamicCache

        if not prefix.states:
            row, cache, base = prefix.row(), DynamicCache(), self.task.model.base_model
            with swapped(self.task.model, row), torch.no_grad():
                base(**model_inputs(row), **{cache_keyword(base): cache}, use_cache=True)
            prefix.states.extend((keys, values) for keys, values, *_ in cache)
        shape = rows, -1, -1, -1
        return [(k[:, :, :tokens].expand(shape), v[:, :, :tokens].expand(shape)) for k, v in prefix.states]

    @contextmanager
    def _pad_id(self, batch: Batch) -> Iterator[int]:
        """Gives the id to pad with. A model without a valid one is lent an id that the batch does not use.

        A decoder pools its last token that is not padding, and refuses a batch if it has no pad id.
        """
        config = self.task.model.config.get_text_config()
        given = getattr(config, "pad_token_id", None)
        if given is not None and 0 <= given < self.task.encoder.vocabulary_size:
            yield given
            return
        used = set(batch.ids.unique().tolist())
        with temporarily([config], "pad_token_id", next(unused for unused in count() if unused not in used)):
            yield config.pad_token_id


def cache_of(states: States) -> Any:
    """Returns a cache of transformers that holds the states themselves, and that a pass does not extend."""
    from transformers import DynamicCache

    cache: Any = DynamicCache([(keys[:, :, :0], values[:, :, :0]) for keys, values in states])
    for layer, stored in zip(cache.layers, states, strict=True):
        layer.keys, layer.values = stored
        vars(layer)["update"] = lambda *new, stored=stored, **_: tuple(
            torch.cat(pair, dim=-2) for pair in zip(stored, new, strict=False)
        )
    return cache


def cache_keyword(model: Any) -> str:
    """Returns the name under which this version of transformers takes stored keys and values."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def inputs_of(model: Any, encoder: Encoder, tokens: Sequence[Token]) -> dict[str, Any]:
    """Returns the model's keyword arguments for one row of tokens."""
    encoder.require_embeddings(token.id for token in tokens)
    device = Vocabulary.of(model, encoder).device
    ids = torch.tensor([[token.id for token in tokens]], device=device)
    types = (
        None if tokens[0].type is None else torch.tensor([[token.type for token in tokens]], device=device)
    )
    return model_inputs(Batch(ids, types, embeddings=torch.empty(0)))


def owners_inputs(model: Any, encoder: Encoder, *texts: str) -> dict[str, Any]:
    """Returns the model's keyword arguments as its tokenizer makes them, without whyword's own steps."""
    cut = {"truncation": True, "max_length": encoder.max_tokens} if encoder.max_tokens else {}
    found = encoder.tokenizer(*texts, return_tensors="pt", return_attention_mask=True, **cut)
    device = Vocabulary.of(model, encoder).device
    return {k: v.to(device) for k, v in found.items() if k != "token_type_ids" or encoder.takes_types}


def model_inputs(batch: Batch) -> dict[str, Any]:
    """Returns the model's keyword arguments. Token types are never invented: GPT-2 would embed them."""
    mask = torch.ones_like(batch.ids) if batch.mask is None else batch.mask.long()
    inputs = {"input_ids": batch.ids, "attention_mask": mask}
    return inputs if batch.types is None else inputs | {"token_type_ids": batch.types}
