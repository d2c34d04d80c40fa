"""Lets a causal model attend to the stored keys and values of a prefix, without keeping copies of them."""

from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from whyword.model.network.borrowing import precise

States = list[tuple[Tensor, Tensor]]  # each layer's keys and values, (rows, key heads, tokens, head width)


def begins_with(key: Tensor, value: Tensor, stored: tuple[Tensor, Tensor]) -> bool:
    """Returns whether an attention reads the stored states as they are, each perhaps for several heads."""
    last = stored[0].shape[2] - 1
    return all(
        torch.equal(read[:, :: max(read.shape[1] // own.shape[1], 1), last], own[:, :, last])
        for read, own in zip((key, value), stored, strict=True)
    )


def attention_after(
    stored: tuple[Tensor, Tensor],
    query: Tensor,
    key: Tensor,
    value: Tensor,
    log_gates: Tensor,
    **options: Any,
) -> Tensor:
    """Returns gated attention for keys and values that begin with the stored ones.

    The backward pass computes it again, so that nothing of the prefix's size is kept for each layer.
    """
    stored_keys, stored_values = stored
    rows, heads, queries, width = query.shape
    key_heads, length = stored_keys.shape[1:3]
    scale, mask = options.get("scale") or width**-0.5, options.get("attn_mask")

    def attend(query: Tensor, new_keys: Tensor, new_values: Tensor, log_gates: Tensor) -> Tensor:
        grouped = (query * scale).reshape(rows, key_heads, -1, width)  # the heads that share their keys
        scores = torch.cat([grouped @ stored_keys.mT, grouped @ new_keys.mT], dim=-1)
        scores = precise(scores.view(rows, heads, queries, -1)) + log_gates
        if mask is not None:
            scores = scores.masked_fill(~mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
        weights = scores.softmax(dim=-1).to(query.dtype).view(*grouped.shape[:3], -1)
        mixed = weights[..., :length] @ stored_values + weights[..., length:] @ new_values
        return mixed.view(rows, heads, queries, -1)

    new = (each[:, :: each.shape[1] // key_heads, length:].clone() for each in (key, value))
    result: Tensor = checkpoint(attend, query, *new, log_gates, use_reentrant=False, preserve_rng_state=False)
    return result
