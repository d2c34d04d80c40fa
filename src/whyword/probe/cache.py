"""The results that the methods and metrics of one text share, so that none is computed twice."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from whyword.probe.ledger import Ledger


@dataclass
class Cache:
    prediction: Tensor | None = None  # the logits of the text itself
    by_token: NDArray[np.float64] | None = None  # the log-probability of each token of a generated answer
    parts: list["Cache"] = field(default_factory=list)  # for a text that the model reads in several rows
    subjects: dict[Hashable, "Cache"] = field(default_factory=dict)  # for a text's entities, by their focus
    results: dict[Hashable, tuple[Any, Ledger]] = field(default_factory=dict)  # each with its cost

    def clear(self) -> None:
        """Frees everything but the predictions."""
        self.results.clear()
        for part in self.parts:
            part.clear()


def fingerprint(embeddings: Tensor) -> bytes:
    return hashlib.sha256(embeddings.detach().cpu().numpy().tobytes()).digest()
