"""Applies the inverse of A'A + damping times I, for a matrix A that may have too many rows to hold."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor


class Whitening(NamedTuple):
    """By Woodbury's identity, the inverse is (I - B'B) / `damping`. B is the `factor`."""

    factor: Tensor
    damping: float

    @classmethod
    def of(cls, blocks: Sequence[Tensor], weights: Tensor, damping: float) -> Self:
        """A's rows are those of the blocks, each times the square root of its weight."""
        scales = (weights / damping).sqrt().float().split([len(block) for block in blocks])
        scaled = (block * scale[:, None] for block, scale in zip(blocks, scales, strict=True))
        if len(weights) <= (width := blocks[0].shape[1]):
            rows = torch.cat(list(scaled))
        else:
            # A square root of their sum stands in for the many rows. It takes half of the damping along,
            # so that it always exists.
            gram, damping = blocks[0].new_ones(width).diag(), damping / 2
            for block in scaled:
                gram.addmm_(block.T, block, alpha=2)
            rows = torch.linalg.cholesky(gram, upper=True)
        lower = torch.linalg.cholesky(rows.new_ones(len(rows)).diag().addmm_(rows, rows.T))
        return cls(torch.linalg.solve_triangular(lower, rows, upper=False), damping)

    def products(self, vectors: Tensor, blocks: Iterable[Tensor]) -> Tensor:
        """Returns v' inverse x for each of the vectors v and each row x of the blocks, in float64."""
        vectors = vectors.to(self.factor)
        whitened = vectors - vectors @ self.factor.T @ self.factor
        return torch.cat([whitened @ block.T for block in blocks], dim=1).double() / self.damping

    def squares(self, block: Tensor) -> Tensor:
        """Returns x' inverse x for each row x, in float64."""
        return (
            block.square().sum(dim=1) - (block @ self.factor.T).square().sum(dim=1)
        ).double() / self.damping
