"""The stock back end: the model's own forward pass, which every other back end must match."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import count

import torch
from torch import Tensor

from whyword.model.borrowing import swapped
from whyword.model.gating import gated
from whyword.model.requests import Batch, Scope
from whyword.model.task import Task


@dataclass(frozen=True)
class Stock:
    task: Task

    def __call__(self, batch: Batch, scope: Scope | None = None) -> Tensor:
        model = self.task.model
        gating = nullcontext() if batch.log_gates is None else gated(model, batch)
        with swapped(model, batch), self._pad_id(batch) as pad_id, gating:
            inputs = model_inputs(batch, pad_id)
            with scope(model) if scope else nullcontext():
                # The clone is a last operation, by which a scope sees where the logits came from.
                return self.task.forward(inputs, batch.marks).clone()

    @contextmanager
    def _pad_id(self, batch: Batch) -> Iterator[int]:
        """Gives the id to pad with. A model without one is lent an id that the batch does not use.

        A decoder pools its last token that is not padding, and refuses a batch if it has no pad id.
        """
        config = self.task.model.config.get_text_config()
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


def model_inputs(batch: Batch, pad_id: int = 0) -> dict[str, Tensor]:
    """Returns the model's keyword arguments. Token types are never invented: GPT-2 would embed them."""
    mask = torch.ones_like(batch.ids, dtype=torch.bool) if batch.mask is None else batch.mask
    inputs = {"input_ids": batch.ids.masked_fill(~mask, pad_id), "attention_mask": mask.long()}
    return inputs if batch.types is None else inputs | {"token_type_ids": batch.types}
