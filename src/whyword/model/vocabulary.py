"""The model's word embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

_CHUNK = 8192


@dataclass
class Vocabulary:
    """Looks up embeddings. Each call of the library makes a new one, since training may change them."""

    module: nn.Module
    size: int
    special: Mapping[str, int]  # of "mask", "unk", "pad" and "start", those that exist

    @property
    def device(self) -> torch.device:
        return next(self.module.parameters()).device

    def embed(self, ids: Tensor) -> Tensor:
        """Returns the embeddings, in float32 or better. It calls the module, which may scale its weights."""
        with torch.no_grad():
            embeddings: Tensor = self.module(ids.to(self.device)).detach()
        return embeddings.to(torch.promote_types(embeddings.dtype, torch.float32))

    @cached_property
    def table(self) -> Tensor:
        """Every embedding, (size, width). A plain table is not copied."""
        if type(self.module) is nn.Embedding and self.module.weight.dtype in (torch.float32, torch.float64):
            return self.module.weight.detach()
        return self.embed(torch.arange(self.size))

    @cached_property
    def mean(self) -> Tensor:
        sums = [self.embed(ids).sum(dim=0) for ids in torch.arange(self.size).split(_CHUNK)]
        return torch.stack(sums).sum(dim=0) / self.size
