"""The model's own forward pass: the source of truth."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import count
from typing import Any

import torch
from torch import Tensor

from whyword.model.borrowing import swapped
from whyword.model.requests import Batch, Scope


@dataclass(frozen=True)
class Stock:
    model: Any

    def __call__(self, batch: Batch, scope: Scope | None = None) -> Tensor:
        with swapped(self.model, batch), self._pad_id(batch) as pad_id:
            mask = torch.ones_like(batch.ids, dtype=torch.bool) if batch.mask is None else batch.mask
            with scope(self.model) if scope else nullcontext():
                # A last operation, so that a scope sees where the logits came from.
                return call(self.model, batch.ids.masked_fill(~mask, pad_id), batch.types, mask).clone()

    @contextmanager
    def _pad_id(self, batch: Batch) -> Iterator[int]:
        """A decoder pools its last token that is not padding, and refuses a batch if it has no pad id.

        Such a model is lent an id that the batch does not use, so each row is pooled as it would be alone.
        """
        config = self.model.config.get_text_config()
        own = getattr(config, "pad_token_id", None)
        if own is not None and own >= 0:
            yield own
            return
        used = set(batch.ids.unique().tolist())
        try:
            config.pad_token_id = next(unused for unused in count() if unused not in used)
            yield config.pad_token_id
        finally:
            config.pad_token_id = own


def call(model: Any, ids: Tensor, types: Tensor | None, mask: Tensor) -> Tensor:
    """The logits. Token types are passed only if there are any: GPT-2 would embed them as words."""
    inputs = {"input_ids": ids, "attention_mask": mask.long()}
    if types is not None:
        inputs["token_type_ids"] = types
    logits: Tensor = model(**inputs, return_dict=True).logits
    return logits
