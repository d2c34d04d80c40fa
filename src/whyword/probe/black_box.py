"""The probe of a function that reads whole texts. It can only delete units, and see the output."""

from typing import Any

import numpy as np
from torch import Tensor

from whyword.errors import InputError
from whyword.model.head import Output
from whyword.model.requests import Indices, Request, Requests
from whyword.probe.function import Players, Probe, send
from whyword.probe.ledger import Ledger
from whyword.probe.rows import Coalitions
from whyword.text.deletion import without


class BlackBoxProbe(Probe):
    deletes_only = True

    @property
    def embeddings(self) -> Tensor:
        raise InputError(
            "A function has no embeddings. Use a method that deletes words, with baseline=delete."
        )

    def players(self, kind: Players) -> Indices:
        return np.arange(self.unit_count)

    def predict(self) -> Requests[Tensor]:
        if self._cache.prediction is None:
            whole = self._request(np.ones((1, self.unit_count), dtype=bool))
            self._cache.prediction = (yield from send(whole, Ledger())).logits[0]
        return self._cache.prediction

    def value(self, output: Output, point: Tensor | None = None) -> Requests[float]:
        self._ledger.forward += 1
        return float(self.objective(output)((yield from self.predict())))

    def logits(self, coalitions: Coalitions, players: Indices, baseline: Tensor | None) -> Requests[Tensor]:
        distinct, inverse = np.unique(np.asarray(coalitions, dtype=bool), axis=0, return_inverse=True)
        needed = (
            self.forward_passes + len(distinct) + (not distinct.all(axis=1).any())
        )  # with the text itself
        if self.max_calls is not None and needed > self.max_calls:
            raise InputError(
                f"The method needs {needed:,} calls for this text, and max_calls is {self.max_calls:,}. "
                "Raise it, lower the method's samples, or use larger units."
            )
        return (yield from send(self._request(distinct[:, players]), self._ledger)).logits[inverse.ravel()]

    def _request(self, kept: Coalitions) -> Request:
        units, texts = self._encoded.units, self._encoded.texts
        members = [[i for i, unit in enumerate(units) if unit.segment == s] for s in range(len(texts))]
        places = [[(units[i].start, units[i].end) for i in own] for own in members]

        def written(row: int) -> Any:
            each = [without(text, places[s], kept[row, members[s]].tolist()) for s, text in enumerate(texts)]
            return each[0] if len(each) == 1 else tuple(each)

        return Request(np.ones(len(kept), dtype=np.int64), lambda rows: list(map(written, rows)))
