"""What one text's methods and metrics have already asked of the model."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor


class Known(NamedTuple):
    logits: list[float]
    seconds: float


class KnownSum(NamedTuple):
    gradient: Tensor  # (tokens, width)
    seconds: float


class KnownResult(NamedTuple):
    value: Tensor
    passes: tuple[int, int]  # forward, backward
    seconds: float
    warnings: list[str]


@dataclass
class Memo:
    prediction: Tensor | None = None  # (labels,)
    windows: list["Memo"] = field(default_factory=list)
    sums: dict[Hashable, KnownSum] = field(default_factory=dict)  # by the output, the target and the points
    results: dict[Hashable, KnownResult] = field(default_factory=dict)
    _by_baseline: dict[bytes, dict[bytes, Known]] = field(default_factory=dict)

    def rows(self, baseline: Tensor | None) -> dict[bytes, Known]:
        """By which tokens are kept, while the others take this baseline or are deleted."""
        return self._by_baseline.setdefault(b"" if baseline is None else fingerprint(baseline), {})

    def forget(self) -> None:
        self.sums.clear()
        self.results.clear()
        self._by_baseline.clear()
        for window in self.windows:
            window.forget()


def fingerprint(embeddings: Tensor) -> bytes:
    return hashlib.sha256(embeddings.detach().cpu().numpy().tobytes()).digest()
