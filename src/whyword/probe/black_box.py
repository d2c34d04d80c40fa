"""The probe of a model that reads only whole texts. It can delete units, and see the output."""

from typing import Any

import numpy as np
from torch import Tensor

from whyword.errors import InputError
from whyword.model.requests import Indices, Request, Requests
from whyword.probe.coalition_table import Coalitions, CoalitionTable, Mask
from whyword.probe.function import Players, Probe, send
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

    def logits(self, coalitions: Coalitions, players: Indices, baseline: Tensor | None) -> Requests[Tensor]:
        distinct, inverse = CoalitionTable.of(coalitions).distinct()
        lacks_the_text_itself = not any(kept.all() for kept in distinct)
        needed = self.ledger.forward + distinct.rows + lacks_the_text_itself
        if self.max_calls is not None and needed > self.max_calls:
            raise InputError(
                f"The method needs {needed:,} calls for this text, and max_calls is {self.max_calls:,}. "
                "Raise it, lower the method's samples, or use larger units."
            )
        return (yield from send(self._request(distinct, players), self.ledger)).logits[inverse]

    def _parts_at(self, point: Tensor | None) -> Request:
        whole = CoalitionTable.of(np.ones((1, self.unit_count), dtype=bool))
        return self._request(whole, self.players("unit"))

    def _request(self, coalitions: CoalitionTable, players: Indices) -> Request:
        units, texts = self._encoded.units, self._encoded.texts
        members = [np.flatnonzero([unit.segment == s for unit in units]) for s in range(len(texts))]
        places = [[(units[i].start, units[i].end) for i in each] for each in members]

        def written(kept: Mask) -> Any:
            each = [without(text, places[s], kept[members[s]].tolist()) for s, text in enumerate(texts)]
            return each[0] if len(each) == 1 else tuple(each)

        lengths = np.ones(coalitions.rows, dtype=np.int64)
        return Request(
            lengths, lambda rows: list(map(written, coalitions.cells(rows)[:, players] | (players < 0)))
        )
