"""Builds the model's rows for one text: at other embeddings, or with some tokens replaced or deleted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from whyword.model.encoding import Encoded
from whyword.model.requests import Batch, Indices, Prefix, Request
from whyword.model.vocabulary import Vocabulary
from whyword.probe.coalition_table import CoalitionTable

Points = Callable[[Indices], Tensor]  # the indices of some rows -> their embeddings (rows, tokens, width)
# After a prefix, attention needs a mask over pairs of tokens. A row that would need a larger one runs whole.
_MOST_CELLS_IN_A_MASK = 2**24


@dataclass
class RowBuilder:
    encoded: Encoded
    vocabulary: Vocabulary

    @cached_property
    def embeddings(self) -> Tensor:
        return self.vocabulary.embed(self.encoded.ids)

    def at(self, points: Points, count: int, directions: Points | None = None) -> Request:
        """Returns a request for `count` rows with the given embeddings."""

        def build(rows: Indices) -> Batch:
            batch = self.encoded.batch(slice(None), self._keeping_the_answer(points(rows)))
            return replace(batch, direction=directions(rows)) if directions else batch

        return Request(np.full(count, len(self.encoded.ids)), build)

    def parts_at(self, point: Tensor) -> Request:
        """Returns a request for one row for each part of the text, at the embeddings (tokens, width)."""
        if not self.encoded.parts:
            return self.at(lambda _: point[None], 1)
        parts, point = self.encoded.parts, self._keeping_the_answer(point)

        def build(rows: Indices) -> Batch:
            positions = torch.from_numpy(np.stack([parts[row] for row in rows])).to(point.device)
            return self.encoded.batch(positions, point[positions])

        return Request(np.array([len(part) for part in parts]), build)

    def without(self, coalitions: CoalitionTable, players: Indices, baseline: Tensor | None) -> Request:
        """Returns a request in which absent players take the baseline, or are deleted if it is None."""
        always, count = self.always_kept(players, deleting=baseline is None), coalitions.rows

        def kept(rows: Indices) -> Tensor:
            return torch.as_tensor(coalitions.cells(rows)[:, players] | always, device=self.embeddings.device)

        if baseline is not None:
            request = self.at(lambda rows: self.embeddings.where(kept(rows)[..., None], baseline), count)
        else:
            lengths = np.maximum(self.tokens_left(coalitions, players), 1) + self.answer_length
            request = Request(lengths, lambda rows: self._shortened(kept(rows)))
        return replace(request, prefix=self._prefix(coalitions, players) if self.answer_length else None)

    @cached_property
    def answer_length(self) -> int:
        return 0 if (answer := self.encoded.answer) is None else int(answer.sum())

    def tokens_left(self, coalitions: CoalitionTable, players: Indices) -> Indices:
        """Returns how many tokens each row has once its absent players are deleted, without the answer's."""
        always = self.always_kept(players, deleting=True)
        sizes = np.bincount(players[~always], minlength=coalitions.players)
        lengths = np.array([kept @ sizes for kept in coalitions], dtype=np.int64)
        return lengths + int(always.sum()) - self.answer_length

    def _prefix(self, coalitions: CoalitionTable, players: Indices) -> Prefix:
        """Returns the start of the text that the rows share, each up to the first token that it changes."""
        last = len(players) - self.answer_length - 1  # it predicts the answer, so it always has to run
        starts = np.full(coalitions.players, last)
        np.minimum.at(starts, players[players >= 0], np.flatnonzero(players >= 0))
        # A row that loses the last token predicts the answer from the one before its first change.
        shared = np.array([starts[~kept].min(initial=last + 1) - 1 for kept in coalitions]).clip(min=0)
        shared *= (len(players) - shared) * len(players) <= _MOST_CELLS_IN_A_MASK
        positions = slice(int(shared.max(initial=0)))
        return Prefix(lambda: self.encoded.batch(positions, self.embeddings[None, positions]), shared)

    def always_kept(self, players: Indices, deleting: bool) -> NDArray[np.bool_]:
        """The template always stays. A marked token is never deleted, because the task reads it out."""
        marks = self.encoded.marks
        return (players < 0) | (marks.numpy() > 0 if deleting and marks is not None else False)

    def _keeping_the_answer(self, points: Tensor) -> Tensor:
        if (answer := self.encoded.answer) is None:
            return points
        return self.embeddings.where(answer[:, None].to(points.device), points)

    def _shortened(self, kept: Tensor) -> Batch:
        """Returns rows of one length with only the kept tokens. One that keeps none gets the start token."""
        empty = kept.sum(dim=1, keepdim=True) == self.answer_length
        kept[:, :1] |= empty
        positions = kept.nonzero()[:, 1].view(len(kept), -1)
        batch = self.encoded.batch(positions, self.embeddings[positions])
        if not empty.any():
            return batch
        ids = batch.ids.clone()
        ids[:, :1].masked_fill_(empty, self.vocabulary.special["start"])
        return replace(batch, ids=ids, embeddings=self.vocabulary.embed(ids))
