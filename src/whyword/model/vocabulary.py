"""The model's word embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import torch
from torch import Tensor, nn

from whyword.model.network.borrowing import text_embeddings
from whyword.model.tokens import Encoder

_CHUNK = 8192


@dataclass
class Vocabulary:
    """Looks up embeddings. Each call of the library makes a new one, since training may change them."""

    module: nn.Module
    size: int
    special: Mapping[str, int]  # of "mask", "unk", "pad" and "start", those that exist

    @classmethod
    def of(cls, model: Any, encoder: Encoder) -> Self:
        tokenizer, size = encoder.tokenizer, encoder.vocabulary_size
        ids = {
            "mask": tokenizer.mask_token_id,
            "unk": tokenizer.unk_token_id,
            "pad": tokenizer.pad_token_id,
            "start": tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id,
        }
        special = {name: id_ for name, id_ in ids.items() if id_ is not None and id_ < size}
        return cls(text_embeddings(model), size, special)

    @property
    def device(self) -> torch.device:
        """Where the embeddings are computed. Under a `device_map`, their weights may wait elsewhere."""
        mapped = getattr(getattr(self.module, "_hf_hook", None), "execution_device", None)
        devices = (tensor.device for tensor in chain(self.module.parameters(), self.module.buffers()))
        return torch.device(next(devices, "cpu") if mapped is None else mapped)

    def embed(self, ids: Tensor) -> Tensor:
        """Returns the embeddings, in float32 or better. It calls the module, which may scale its weights."""
        with torch.no_grad():
            embeddings: Tensor = self.module(ids.to(self.device)).detach()
        return embeddings.to(torch.promote_types(embeddings.dtype, torch.float32))

    @cached_property
    def table(self) -> Tensor:
        """Every embedding, (size, width). A plain table is not copied."""
        if type(self.module) is nn.Embedding:
            weight = self.module.weight.detach()
            if weight.dtype in (torch.float32, torch.float64) and not weight.is_meta:
                return weight
        return self.embed(torch.arange(self.size))

    @cached_property
    def mean(self) -> Tensor:
        sums = [self.embed(ids).sum(dim=0) for ids in torch.arange(self.size).split(_CHUNK)]
        return torch.stack(sums).sum(dim=0) / self.size
