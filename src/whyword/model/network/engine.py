"""Answers requests by packing their rows into batches under a token budget."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from whyword.errors import InputError, ModelError
from whyword.model.network.borrowing import frozen
from whyword.model.requests import Answer, Batch, Indices, Network, Pass, Prefix, Progress, Request, join

_LOG = logging.getLogger("whyword")
_MOST_PADDING = 0.15
_PREFIX_STEP = 8  # rows skip a multiple of this many tokens, so that more of them can share a batch


class _RequestPiece(NamedTuple):
    """Rows of one request that have one length, and skip equally many tokens of its prefix."""

    request: Request
    length: int
    rows: Indices
    skipped: int = 0
    is_alone: bool = False  # whether it must run without other rows, since their batch has failed

    @property
    def procedure(self) -> Pass | None:
        return self.request.inquiry.procedure if self.request.inquiry else None

    @property
    def prefix(self) -> Prefix | None:
        return self.request.prefix if self.skipped else None


@dataclass
class Engine:
    network: Network
    outputs: int  # in each row
    token_budget: int
    pads: bool = True  # whether padding leaves the network's logits as they are
    reuses_prefixes: bool = False

    def answer(
        self, requests: Sequence[Request], progress: Progress | None = None
    ) -> list[Answer | InputError]:
        """Returns an answer for each request, or an error where the model fails on a single row."""
        answers = {r: Answer(torch.zeros(len(r.lengths), self.outputs).double()) for r in requests}
        failures: dict[Request, InputError] = {}
        done, total = 0, sum(len(request.lengths) for request in requests)
        queue = deque(self._pieces(requests))
        while queue:
            pieces = self._take(queue)
            rows, length = sum(len(piece.rows) for piece in pieces), max(piece.length for piece in pieces)
            if (error := self._try_batch(pieces, answers)) is None:
                done += rows
            elif rows > 1 and _is_out_of_memory(error):
                self.token_budget = rows * length // 2
                _LOG.warning("Out of memory. Going on with %d tokens in a batch.", self.token_budget)
                queue.extendleft(reversed(pieces))
            elif rows > 1:
                alone = [p._replace(rows=row, is_alone=True) for p in pieces for row in p.rows[:, None]]
                queue.extendleft(reversed(alone))
            else:
                failures[pieces[0].request] = _as_input_error(error, length)
                queue = deque(piece for piece in queue if piece.request not in failures)
            if progress:
                progress(done, total)
        return [failures.get(request) or answers[request] for request in requests]

    def _pieces(self, requests: Sequence[Request]) -> list[_RequestPiece]:
        """Returns the requests' rows in the order in which they run, with similar ones next to each other."""
        pieces = []
        for number, request in enumerate(requests, 1):
            skipped = np.zeros_like(request.lengths)
            if request.prefix is not None and request.prefix.is_kept:
                skipped = request.prefix.shared
            elif self.reuses_prefixes and request.prefix is not None:
                shared = request.prefix.shared // _PREFIX_STEP * _PREFIX_STEP
                skipped = shared if shared.sum() > 2 * shared.max() else skipped  # the prefix has to run too
            for length, skip in sorted(set(zip(request.lengths.tolist(), skipped.tolist(), strict=True))):
                rows = np.flatnonzero((request.lengths == length) & (skipped == skip))
                piece = _RequestPiece(request, length, rows, skip)
                pieces.append(((repr(piece.procedure), skip and number, -skip, -length), piece))
        return [piece for _, piece in sorted(pieces, key=lambda pair: pair[0])]

    def _take(self, queue: deque[_RequestPiece]) -> list[_RequestPiece]:
        """Takes the next batch: the first rows left, then others while it computes few needless tokens."""
        first = queue[0]
        capacity = 1 if first.is_alone else max(1, self.token_budget // first.length)
        if len(first.rows) > capacity:
            # Even parts, because a small last batch multiplies matrices slowly.
            batches = -(-len(first.rows) // capacity)
            capacity = -(-len(first.rows) // batches)
        pieces: list[_RequestPiece] = []
        rows = needed = 0
        while queue and rows < capacity:
            piece = queue[0]
            count = min(len(piece.rows), capacity - rows)
            rows, needed = rows + count, needed + count * (piece.length - piece.skipped)
            computed = rows * (first.length - piece.skipped)
            is_alike = (piece.procedure, piece.prefix) == (first.procedure, first.prefix)
            if (
                not is_alike
                or piece.length > first.length
                or computed - needed > self.pads * _MOST_PADDING * computed
            ):
                break
            pieces.append(queue.popleft()._replace(rows=piece.rows[:count]))
            if count < len(piece.rows):
                queue.appendleft(piece._replace(rows=piece.rows[count:]))
        return pieces

    def _try_batch(self, pieces: list[_RequestPiece], answers: dict[Request, Answer]) -> Exception | None:
        """Runs a batch and stores its results. If the model fails, returns the error and stores nothing."""
        began, batch = perf_counter(), None
        try:
            batch = join([piece.request.build(piece.rows) for piece in pieces])
            logits, totals = self._run(
                replace(batch, prefix=pieces[0].prefix, skipped=pieces[-1].skipped), pieces
            )
        except Exception as error:  # each architecture fails in a way of its own
            if batch is None and not _is_out_of_memory(error):
                raise  # it is a method's mistake, and no fault of the model's
            return error.with_traceback(None) if _is_out_of_memory(error) else error  # frees the tensors
        seconds_per_row = (perf_counter() - began) / sum(len(piece.rows) for piece in pieces)
        for index, piece in enumerate(pieces):
            answer = answers[piece.request]
            answer.logits[piece.rows] = logits[index]
            answer.seconds += seconds_per_row * len(piece.rows)
            for earlier, total in zip(answer.totals, totals[index], strict=False):
                total.add_(earlier)
            answer.totals = totals[index]
        return None

    def _run(
        self, batch: Batch, pieces: list[_RequestPiece]
    ) -> tuple[Sequence[Tensor], list[tuple[Tensor, ...]]]:
        """Returns each piece's logits, and the weighted sums of its pass's results."""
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
            tuple(
                torch.tensordot(i.weights[piece.rows].t().to(r), r[:, : piece.length], dims=1) for r in part
            )
            for i, piece, *part in zip(inquiries, pieces, *(r.split(sizes) for r in results), strict=True)
        ]
        return logits.cpu().double().split(sizes), totals


@contextmanager
def own_pass(model: nn.Module, tokens: int) -> Iterator[None]:
    """Lets a task run the model outside the engine, to find what there is to explain in an example."""
    try:
        with frozen(model), torch.no_grad():
            yield
    except Exception as error:  # each architecture fails in a way of its own
        raise _as_input_error(error, tokens) from error


def _as_input_error(error: Exception, tokens: int) -> InputError:
    """Returns what to tell the user about an exception in a pass over one row."""
    if _is_out_of_memory(error):
        return InputError(
            f"One pass over {tokens:,} tokens does not fit in memory. "
            "Shorten the text, or use a smaller model or another device."
        )
    return error if isinstance(error, InputError) else ModelError(error, tokens)


def _is_out_of_memory(error: BaseException) -> bool:
    # The allocators of the CPU, MPS, cuBLAS and cuDNN raise a plain RuntimeError.
    phrases = ["out of memory", "can't allocate memory", "not enough memory", "bad_alloc"]
    phrases += ["invalid buffer size", "status_alloc_failed"]
    is_named = isinstance(error, RuntimeError) and any(phrase in str(error).lower() for phrase in phrases)
    return is_named or isinstance(error, MemoryError | torch.OutOfMemoryError)
