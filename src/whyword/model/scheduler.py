"""Runs many generators of requests side by side, so that their rows share batches."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from time import perf_counter
from typing import Generic, Protocol, TypeVar

from whyword.errors import InputError
from whyword.model.network.borrowing import plain_torch
from whyword.model.requests import Answer, Progress, Request, Requests

T = TypeVar("T")

_OPEN_JOBS = 128  # enough to find texts of like length, few enough to stay lazy
_BATCHES_IN_A_ROUND = 8


class Answering(Protocol):
    """The engine, or whatever takes its place."""

    token_budget: int

    def answer(
        self, requests: Sequence[Request], progress: Progress | None = None
    ) -> list[Answer | InputError]: ...


class _OpenJob(Generic[T]):
    result: T | InputError

    def __init__(self, steps: Requests[T]) -> None:
        self.steps = steps
        self.request: Request | None = None
        self.seconds = 0.0
        self.advance(None)

    def advance(self, answer: Answer | InputError | None) -> None:
        began = perf_counter()
        self.request = None
        try:
            if answer is None:
                self.request = next(self.steps)
            elif isinstance(answer, InputError):
                self.request = self.steps.throw(answer)
            else:
                self.seconds += answer.seconds
                self.request = self.steps.send(answer)
        except StopIteration as stop:
            self.result = stop.value
        except InputError as error:
            self.result = error
        self.seconds += perf_counter() - began


def run(
    engine: Answering, jobs: Iterable[Requests[T]], progress: Progress | None = None
) -> Iterator[tuple[T | InputError, float]]:
    """Yields each job's result or its error, with its share of the seconds, in order and lazily.

    The model and torch's modes are as the caller left them whenever the caller has control.
    """
    waiting = iter(jobs)
    window: deque[_OpenJob[T]] = deque()
    while True:
        admitted = list(islice(waiting, _OPEN_JOBS - len(window)))
        if not admitted and not window:
            return
        with plain_torch():
            window.extend(map(_OpenJob, admitted))
            while window[0].request is not None:
                chosen = _round(window, _BATCHES_IN_A_ROUND * engine.token_budget)
                for job, answer in zip(chosen, engine.answer(list(chosen.values()), progress), strict=True):
                    job.advance(answer)
        while window and window[0].request is None:
            job = window.popleft()
            yield job.result, job.seconds


def result_of(engine: Answering, job: Requests[T]) -> T:
    """Runs one job, and raises its error if it has one."""
    ((result, _),) = run(engine, [job])
    if isinstance(result, InputError):
        raise result
    return result


def _round(window: Iterable[_OpenJob[T]], tokens: int) -> dict[_OpenJob[T], Request]:
    """Returns the oldest requests, up to a number of tokens, so that costly jobs finish one after another."""
    chosen = {}
    for job in window:
        if job.request is not None and tokens > 0:
            chosen[job] = job.request
            tokens -= int(job.request.lengths.sum())
    return chosen
