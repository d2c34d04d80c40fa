"""Numerical checks at load: whatever whyword runs must give what the stock model gives."""

import logging
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from whyword.errors import InputError
from whyword.model.borrowing import frozen
from whyword.model.encoding import Encoder
from whyword.model.fast import Fast
from whyword.model.requests import Batch, join
from whyword.model.stock import Stock, call
from whyword.model.vocabulary import Vocabulary

_LOG = logging.getLogger("whyword")
_TEXTS = ("It is a good day.", "No, it is not."), ("Too bad.", None)


@dataclass(frozen=True)
class Checks:
    model: Any
    long: Batch
    short: Batch

    @classmethod
    def of(cls, model: Any, encoder: Encoder, vocabulary: Vocabulary) -> Self:
        def row(text: str, text_pair: str | None) -> Batch:
            encoded = encoder(text, text_pair if encoder.takes_pairs else None, "token", "truncate")
            ids = encoded.ids[None].to(vocabulary.device)
            return Batch(
                ids, None if encoded.types is None else encoded.types[None].to(ids), vocabulary.embed(ids)
            )

        return cls(model, *(row(*texts) for texts in _TEXTS))

    @torch.no_grad()
    def require_swappable_embeddings(self, labels: int) -> None:
        """Swapping in a token's embedding must be the same as typing the token."""
        ids = self.long.ids
        with frozen(self.model):
            expected = call(self.model, ids, self.long.types, torch.ones_like(ids))
        name = type(self.model).__name__
        if expected.shape != (1, labels):
            raise InputError(
                f"{name} gives {expected[0].numel()} outputs but its config names {labels}. Correct id2label."
            )
        if not expected.isfinite().all():
            raise InputError(
                f"{name} gives outputs that are not finite. Check its weights, or load it in float32."
            )
        other_ids = ids.clone()
        other_ids[0, 1:3] = ids[0, 3]
        if not self._close(Stock(self.model)(replace(self.long, ids=other_ids)), expected):
            raise InputError(
                f"{name} is not supported: its output is not a fixed function of its input embeddings. "
                "Use a classifier of another architecture."
            )

    @torch.no_grad()
    def ignores_padding(self) -> bool:
        """XLNet pools the last position and FNet has no mask, so such models get rows of one length."""
        if self.model.dtype not in (torch.float32, torch.float64):
            return False  # rounding would hide the difference
        stock = Stock(self.model)
        return self._close(stock(join([self.long, self.short]))[1:], stock(self.short))

    def fast_encoder(self) -> Fast | None:
        """The fast encoder, if it serves this model and matches its logits and gradients."""
        fast = Fast.of(self.model)
        if fast is None or not fast.applies():
            return None
        batch = join([self.long, self.short])
        ours, stock = _logits_and_gradient(fast, batch), _logits_and_gradient(Stock(self.model), batch)
        if self._close(ours[0], stock[0]) and self._close(ours[1], stock[1], 1e-3):
            return fast
        _LOG.warning("The fast encoder does not match this model, so the slower stock model is used.")
        return None

    def _close(self, actual: Tensor, expected: Tensor, tolerance: float = 2e-5) -> bool:
        tolerance = max(tolerance, 4 * torch.finfo(self.model.dtype).eps)
        return bool((actual - expected).abs().max() <= tolerance * expected.abs().max())


def _logits_and_gradient(network: Fast | Stock, batch: Batch) -> tuple[Tensor, Tensor]:
    embeddings = batch.embeddings.clone().requires_grad_()
    logits = network(replace(batch, embeddings=embeddings))
    return logits.detach(), torch.autograd.grad(logits[:, 0].sum(), embeddings)[0]
