"""The queue of work for the one thread that owns the model."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from http import HTTPStatus
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from whyword.model.classifier import Classifier
from whyword.web import limits
from whyword.web.limits import RefusalError

T = TypeVar("T")

_HEAD_START = 5.0  # seconds; a quick job passes the others that have waited for less
_QUIET = 0.5  # seconds without a job, after which the background work goes on
_POLL = 0.1  # seconds


class Interrupted(BaseException):
    """The work is no longer wanted. It is no `Exception`, or the engine would take it for a failed batch."""


class _Queued(NamedTuple):
    future: Future[Any]
    work: Callable[[], Any]
    turn: float


class Worker:
    """Runs jobs one at a time, in the thread that calls `run`. Cancelling a job's future stops the job."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._waiting: list[_Queued] = []
        self._changed = threading.Condition()
        self._is_stopped = False

    def submit(self, work: Callable[[], T], is_quick: bool = False) -> Future[T]:
        """Queues a job. Raises RefusalError if the queue is full."""
        job = _Queued(Future(), work, monotonic() - _HEAD_START * is_quick)
        with self._changed:
            self._waiting = [each for each in self._waiting if not each.future.cancelled()]
            if self._is_stopped:
                raise _stopping()
            if len(self._waiting) >= limits.MOST_WAITING:
                raise RefusalError(
                    HTTPStatus.SERVICE_UNAVAILABLE,
                    f"{len(self._waiting)} requests are waiting for the model already. Try again shortly.",
                )
            self._waiting.append(job)
            self._changed.notify()
        return job.future

    def run(self, background: Callable[[], bool] | None = None) -> None:
        """Works until `stop` is called, or until an exception such as Ctrl-C ends it.

        Args:
            background: Does a small step of other work, and returns whether it found any. It is called while
                no job waits, and is interrupted as soon as one does.
        """
        quiet_from, is_busy = monotonic(), False
        try:
            while not self._is_stopped:
                if job := self._next(0 if is_busy else _POLL):
                    self._finish(job)
                    quiet_from, is_busy = monotonic() + _QUIET, False
                elif background and monotonic() >= quiet_from:
                    with suppress(Interrupted), self._classifier.interruptible(self._give_way):
                        is_busy = background()
        finally:
            self.stop()

    def stop(self) -> None:
        with self._changed:
            self._is_stopped, waiting, self._waiting = True, self._waiting, []
        for job in waiting:
            _fail(job, _stopping())

    def _next(self, seconds: float) -> _Queued | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, seconds):
                return None
            self._waiting.remove(job := min(self._waiting, key=lambda each: each.turn))
            return job

    def _give_way(self) -> None:
        if self._waiting or self._is_stopped:
            raise Interrupted

    def _finish(self, job: _Queued) -> None:
        deadline = monotonic() + limits.MOST_SECONDS

        def check() -> None:
            if job.future.cancelled() or self._is_stopped or monotonic() > deadline:
                raise Interrupted

        # The future is never marked as running, so that it can be cancelled until it has its result.
        try:
            check()
            with self._classifier.interruptible(check):
                result = job.work()
            job.future.set_result(result)
        except Interrupted:
            _fail(job, _stopping() if self._is_stopped else _too_slow())
        except KeyboardInterrupt:
            _fail(job, _stopping())
            raise
        except Exception as error:  # the request reports it, unless the error is that it was cancelled
            _fail(job, error)


def _fail(job: _Queued, error: Exception) -> None:
    with suppress(InvalidStateError):  # it was cancelled
        job.future.set_exception(error)


def _stopping() -> RefusalError:
    return RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "The server is stopping. Start it again.")


def _too_slow() -> RefusalError:
    return RefusalError(
        HTTPStatus.GATEWAY_TIMEOUT,
        f"The work was stopped after {limits.MOST_SECONDS} seconds. Use a shorter text, larger units or a "
        "cheaper method, or the command line, which has no such limit.",
    )
