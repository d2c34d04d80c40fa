"""Answers requests by packing their rows into batches under a token budget."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from whyword.errors import InputError
from whyword.model.requests import Answer, Indices, Network, Pass, Request, join

Progress = Callable[[int, int], None]  # rows done, rows in all

_LOG = logging.getLogger("whyword")
_MOST_PADDING = 0.15


class _Piece(NamedTuple):
    """Rows of one request that have one length."""

    request: Request
    length: int
    rows: Indices

    @property
    def procedure(self) -> Pass | None:
        return self.request.inquiry.procedure if self.request.inquiry else None


@dataclass
class Engine:
    network: Network
    outputs: int  # in each row
    token_budget: int
    pads: bool = True  # whether padding leaves the network's logits as they are

    def answer(
        self, requests: Sequence[Request], progress: Progress | None = None
    ) -> list[Answer | InputError]:
        """Returns an answer for each request, or an error where even a single row does not fit in memory."""
        answers = {r: Answer(torch.zeros(len(r.lengths), self.outputs).double()) for r in requests}
        failures: dict[Request, InputError] = {}
        done, total = 0, sum(len(request.lengths) for request in requests)
        queue = deque(sorted(_pieces(requests), key=lambda p: (repr(p.procedure), -p.length)))
        while queue:
            pieces = self._take(queue)
            rows, length = sum(len(piece.rows) for piece in pieces), pieces[0].length
            if self._try_batch(pieces, answers):
                done += rows
            elif rows > 1:
                self.token_budget = rows * length // 2
                _LOG.warning("Out of memory. Going on with %d tokens in a batch.", self.token_budget)
                queue.extendleft(reversed(pieces))
            else:
                failures[pieces[0].request] = InputError(
                    f"One pass over {length:,} tokens does not fit in memory. "
                    "Shorten the text, or use a smaller model or another device."
                )
                queue = deque(piece for piece in queue if piece.request not in failures)
            if progress:
                progress(done, total)
        return [failures.get(request) or answers[request] for request in requests]

    def _take(self, queue: deque[_Piece]) -> list[_Piece]:
        """Takes the next batch: the longest rows left, then shorter ones while it has little padding."""
        first = queue[0]
        capacity = max(1, self.token_budget // first.length)
        if len(first.rows) > capacity:
            # Even parts, because a small last batch multiplies matrices slowly.
            batches = -(-len(first.rows) // capacity)
            capacity = -(-len(first.rows) // batches)
        pieces: list[_Piece] = []
        rows = padding = 0
        while queue and rows < capacity:
            piece = queue[0]
            count = min(len(piece.rows), capacity - rows)
            rows, padding = rows + count, padding + count * (first.length - piece.length)
            same_pass = piece.procedure == first.procedure
            if not same_pass or padding > self.pads * _MOST_PADDING * rows * first.length:
                break
            pieces.append(queue.popleft()._replace(rows=piece.rows[:count]))
            if count < len(piece.rows):
                queue.appendleft(piece._replace(rows=piece.rows[count:]))
        return pieces

    def _try_batch(self, pieces: list[_Piece], answers: dict[Request, Answer]) -> bool:
        """Runs a batch and stores its results. If memory runs out, returns False and stores nothing."""
        began = perf_counter()
        try:
            logits, totals = self._run(pieces)
        except (MemoryError, RuntimeError) as error:
            if not _is_out_of_memory(error):
                raise
            return False
        seconds_per_row = (perf_counter() - began) / sum(len(piece.rows) for piece in pieces)
        for index, piece in enumerate(pieces):
            answer = answers[piece.request]
            answer.logits[piece.rows] = logits[index]
            answer.seconds += seconds_per_row * len(piece.rows)
            for earlier, total in zip(answer.totals, totals[index], strict=False):
                total.add_(earlier)
            answer.totals = totals[index]
        return True

    def _run(self, pieces: list[_Piece]) -> tuple[Sequence[Tensor], list[tuple[Tensor, ...]]]:
        """Returns each piece's logits, and the weighted sums of its pass's results."""
        batch = join([piece.request.build(piece.rows) for piece in pieces])
        sizes = [len(piece.rows) for piece in pieces]
        inquiries = [piece.request.inquiry for piece in pieces if piece.request.inquiry]
        if not inquiries:
            with torch.no_grad():
                return self.network(batch).cpu().double().split(sizes), [()] * len(pieces)

        def objective(logits: Tensor) -> Tensor:
            parts = zip(inquiries, logits.split(sizes, dim=-2), strict=True)
            return torch.cat([inquiry.objective(rows) for inquiry, rows in parts], dim=-1)

        batch = replace(batch, embeddings=batch.embeddings.detach().requires_grad_())
        logits, *results = (t.detach() for t in inquiries[0].procedure(self.network, batch, objective))
        # Weighted only afterwards, because small weights underflow in a half-precision model.
        totals = [
            tuple(torch.tensordot(i.weights[piece.rows].t().to(r), r[:, : piece.length], dims=1) for r in own)
            for i, piece, *own in zip(inquiries, pieces, *(r.split(sizes) for r in results), strict=True)
        ]
        return logits.cpu().double().split(sizes), totals


def _pieces(requests: Sequence[Request]) -> list[_Piece]:
    return [
        _Piece(request, length, np.flatnonzero(request.lengths == length))
        for request in requests
        for length in np.unique(request.lengths).tolist()
    ]


def _is_out_of_memory(error: BaseException) -> bool:
    # The CPU's and MPS's allocators raise a plain RuntimeError.
    phrases = "out of memory", "can't allocate memory", "not enough memory", "bad_alloc"
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(p in str(error) for p in phrases)
