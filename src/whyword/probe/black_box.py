"""The probe of a model that reads only whole texts. It can delete units, and see the output."""

from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from whyword.backends.server import Outcomes
from whyword.errors import InputError
from whyword.model.requests import Indices, Request, Requests
from whyword.probe.coalition_table import Coalitions, CoalitionTable, Mask
from whyword.probe.function import Players, Probe, send
from whyword.tasks.function import WholeTexts
from whyword.text.deletion import without


class BlackBoxProbe(Probe):
    deletes_only = True
    _encoded: WholeTexts

    @property
    def embeddings(self) -> Tensor:
        raise InputError(
            "This model shows no embeddings. Use a method that deletes words, with baseline=delete."
        )

    def players(self, kind: Players) -> Indices:
        return np.arange(self.unit_count)

    def logits(self, coalitions: Coalitions, players: Indices, baseline: Tensor | None) -> Requests[Tensor]:
        distinct, inverse = CoalitionTable.of(coalitions).distinct()
        lacks_the_text_itself = not any(kept.all() for kept in distinct)
        needed = self.ledger.forward + distinct.rows + lacks_the_text_itself
        if self.max_calls is not None and needed > self.max_calls:
            price = self._encoded.calls_per_row
            raise InputError(
                f"The method needs {needed * price:,} calls for this text, and max_calls "
                f"{'is' if price == 1 else 'allows'} {self.max_calls * price:,}. "
                "Raise it, lower the method's samples, or use larger units."
            )
        answer = yield from send(self._request(distinct, players), self.ledger)
        for outcome in answer.each if isinstance(answer, Outcomes) else ():
            self.ledger.warnings |= dict.fromkeys(outcome.warnings)
        return answer.logits[inverse]

    def _parts_at(self, point: Tensor | None) -> Request:
        whole = CoalitionTable.of(np.ones((1, self.unit_count), dtype=bool))
        return self._request(whole, self.players("unit"))

    def _request(self, coalitions: CoalitionTable, players: Indices) -> Request:
        def build(rows: Indices) -> list[Any]:
            kept = coalitions.cells(rows)[:, players] | (players < 0)
            return [self._encoded.row(self._texts_with(each)) for each in kept]

        return Request(np.ones(coalitions.rows, dtype=np.int64), build)

    def _texts_with(self, kept: Mask) -> list[str]:
        """Returns each segment's text with only the kept units."""
        each = zip(self._encoded.texts, self._members, strict=True)
        return [without(text, places, kept[members].tolist()) for text, (members, places) in each]

    @cached_property
    def _members(self) -> list[tuple[list[int], list[tuple[int, int]]]]:
        """For each segment, the positions of its units and their offsets."""
        members: list[tuple[list[int], list[tuple[int, int]]]] = [([], []) for _ in self._encoded.texts]
        for position, (segment, start, end) in enumerate(self._encoded.units):
            members[segment][0].append(position)
            members[segment][1].append((start, end))
        return members
