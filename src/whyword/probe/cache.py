"""The results that the methods and metrics of one text share, so that none is computed twice."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from torch import Tensor

from whyword.model.requests import Requests
from whyword.probe.ledger import Ledger

Key = TypeVar("Key", bound=Hashable)


@dataclass
class Cache:
    prediction: Tensor | None = None  # the logits of the text itself
    parts: list["Cache"] = field(default_factory=list)  # for a text that the model reads in several rows
    subjects: dict[Hashable, "Cache"] = field(default_factory=dict)  # for a text's entities, by their focus
    results: dict[Hashable, tuple[Any, Ledger]] = field(default_factory=dict)  # each with its cost

    def fetch(
        self,
        sizes: Mapping[Key, int],
        compute: Callable[[list[Key], Ledger], Requests[Iterable[Any]]],
        ledger: Ledger,
    ) -> Requests[list[Any]]:
        """Returns the result for each key of `sizes`, and charges all of them to the ledger.

        `compute` gets the keys that are missing, and a ledger for its passes. These are divided among the
        keys in proportion to their sizes.
        """
        missing = [key for key in sizes if key not in self.results]
        for key in sizes.keys() - set(missing):
            ledger.add(self.results[key][1], reused=True)
        if missing:
            spent, total = Ledger(), sum(sizes[key] for key in missing)
            values = yield from compute(missing, spent)
            ledger.add(spent)
            costs = {size: spent.share(size / total) for size in set(sizes.values())}
            for key, value in zip(missing, values, strict=True):
                self.results[key] = value, costs[sizes[key]]
        return [self.results[key][0] for key in sizes]

    def clear(self) -> None:
        """Frees everything but the predictions."""
        self.results.clear()
        for part in self.parts:
            part.clear()


def fingerprint(embeddings: Tensor) -> bytes:
    return hashlib.sha256(embeddings.detach().cpu().numpy().tobytes()).digest()
