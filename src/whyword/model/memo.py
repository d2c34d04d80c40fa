"""What one text's methods and metrics have already asked of the model."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor


class Known(NamedTuple):
    logits: list[float]
    seconds: float


@dataclass
class Memo:
    prediction: Tensor | None = None  # (labels,)
    windows: list["Memo"] = field(default_factory=list)
    _by_baseline: dict[bytes, dict[bytes, Known]] = field(default_factory=dict)

    def rows(self, baseline: Tensor | None) -> dict[bytes, Known]:
        """By which tokens are kept, while the others take this baseline or are deleted."""
        key = b"" if baseline is None else hashlib.sha256(baseline.detach().cpu().numpy().tobytes()).digest()
        return self._by_baseline.setdefault(key, {})

    def forget(self) -> None:
        self._by_baseline.clear()
        for window in self.windows:
            window.forget()
