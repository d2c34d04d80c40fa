"""The probe of a generated answer. It keeps the context's keys and values, so that the context runs once."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from whyword.model.encoding import GIVEN, SCORED, Encoded, Written
from whyword.model.head import Output
from whyword.model.network.autograd import ByToken, GateSlope
from whyword.model.network.gating import SHUT
from whyword.model.requests import Indices, Inquiry, Pass, Prefix, Request, Requests
from whyword.probe.coalition_table import CoalitionTable, Mask
from whyword.probe.function import Probe, send
from whyword.probe.ledger import Ledger

Floats = NDArray[np.float64]


class AnswerProbe(Probe):
    @property
    def encoded(self) -> Encoded:
        return self._encoded

    @property
    def written(self) -> Written:
        assert self._encoded.written is not None
        return self._encoded.written

    def tokens_in(self, place: tuple[int, int]) -> Mask:
        """Tells for each of the answer's tokens whether it is scored, and overlaps that place."""
        overlaps = [
            each is not None and each[0] < place[1] and place[0] < each[1] for each in self.written.places
        ]
        return np.asarray(overlaps & self._is_scored[-len(overlaps) :])

    def focused(self, place: tuple[int, int]) -> "AnswerProbe":
        """Returns the probe of one part of the answer. It shares this one's context and ledger."""
        encoded, is_scored = self._encoded, self.tokens_in(place)
        assert encoded.marks is not None
        count = int(np.flatnonzero(is_scored)[-1]) + 1
        length = len(encoded.ids) - len(is_scored) + count
        marks = encoded.marks[:length].clone()
        marks[-count:] = torch.from_numpy(np.where(is_scored[:count], SCORED, GIVEN))
        part = replace(
            encoded,
            ids=encoded.ids[:length],
            marks=marks,
            alignment=replace(encoded.alignment, token_count=length),
            head=replace(encoded.head, tokens=int(is_scored.sum())),
            written=self.written._replace(places=self.written.places[:count]),
        )
        probe = AnswerProbe(part, self.vocabulary, 0)
        probe.ledger, probe._context = self.ledger, self._context
        if self._cache.by_token is not None:
            probe._remember(self._cache.by_token[:count] * is_scored[:count])
        return probe

    def by_token(self, kept: Mask | None = None) -> Requests[Floats]:
        """Returns the log-probability of each of the answer's tokens, which is 0 if it is not scored.

        With `kept`, the other players that are units are really deleted.
        """
        if kept is None and self._cache.by_token is not None:
            return self._cache.by_token
        if kept is None:
            request, shared = self._rows.at(lambda _: self.embeddings[None], 1), self._first_scored - 1
        else:
            table = CoalitionTable.of(kept[None])
            self._require_a_token(table, self.players("unit"))
            request = self._rows.without(table, self.players("unit"), None)
            shared = 0 if request.prefix is None else int(request.prefix.shared[0])
        ledger = Ledger() if kept is None else self.ledger  # the prediction is no part of a method's cost
        each = yield from self._send(request, shared, ByToken(), "logit", ledger)
        values: Floats = each[-len(self.written.places) :].numpy()
        if kept is None:
            self._remember(values)
        return values

    def cached_slopes(self, gates: Floats, output: Output) -> Requests[Floats]:
        """Returns the output's slope for the logarithm of each token's gate, (tokens,).

        Only the tokens that predict the scored ones run under gates. All before stay as the model read them.
        """
        logs = torch.from_numpy(gates).log().clamp(min=SHUT)[None, :, None].expand(-1, -1, 2)
        request = self._rows.at(lambda _: self.embeddings[None], 1, lambda _: logs.to(self.embeddings))
        slopes = yield from self._send(request, self._first_scored - 1, GateSlope(), output, self.ledger)
        return np.asarray(slopes.sum(dim=-1))

    def release(self) -> None:
        super().release()
        vars(self).pop("_context", None)

    def _remember(self, by_token: Floats) -> None:
        self._cache.by_token, self._cache.prediction = by_token, torch.tensor([by_token.sum()])

    @cached_property
    def _context(self) -> Prefix:
        """The whole row, whose keys and values are computed on first use."""
        encoded, vocabulary, positions = self._encoded, self.vocabulary, slice(-2)
        shared: Indices = np.zeros(1, dtype=np.int64)
        return Prefix(
            lambda: encoded.batch(positions, vocabulary.embed(encoded.ids[None, positions])),
            shared,
            is_kept=True,
        )

    @cached_property
    def _is_scored(self) -> Mask:
        assert self._encoded.marks is not None
        return np.asarray(self._encoded.marks == SCORED)

    @property
    def _first_scored(self) -> int:
        return int(self._is_scored.argmax())

    def _send(
        self, request: Request, shared: int, procedure: Pass, output: Output, ledger: Ledger
    ) -> Requests[Tensor]:
        """Runs a pass over one row, whose first `shared` tokens are the context's."""
        prefix = replace(self._context, shared=np.array([shared])) if self.written.has_cache else None
        inquiry = Inquiry(procedure, self.objective(output), torch.ones(1, dtype=torch.float64))
        return (yield from send(replace(request, inquiry=inquiry, prefix=prefix), ledger)).totals[0]
