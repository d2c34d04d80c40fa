"""The back end of a model behind a server. Its rows are calls, several of which run at once."""

import copy
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from time import perf_counter
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.model.requests import Answer, Progress, Request
from whyword.model.task import Loaded
from whyword.served.replies import ScoredToken
from whyword.served.server import Server

_CALLS_AT_ONCE = 8
_SECONDS_BETWEEN_CHECKS = 0.05


class Outcome(NamedTuple):
    """What a served model makes of one input: its logits, and the scored tokens or the answer behind them."""

    logits: Sequence[float]
    warnings: tuple[str, ...] = ()
    tokens: tuple[ScoredToken, ...] = ()
    answer: str = ""


@dataclass
class Outcomes(Answer):
    each: Sequence[Outcome] = ()


Row = Callable[[], Outcome]


class Served(NamedTuple):
    """The model of a served task."""

    server: Server
    stand_in: Classifier | None = None


def request_for(rows: Sequence[Row]) -> Request:
    return Request(np.ones(len(rows), dtype=np.int64), lambda chosen: [rows[at] for at in chosen])


class ServerModel(Classifier):
    engine: "ServerCalls"
    architecture = "served model"
    explainer = "whyword.attribution.served:ServedExplainer"
    is_half_precision = True  # as most servers run, and none says

    def __init__(self, loaded: Loaded, fast: bool, token_budget: int | None) -> None:
        super().__init__(loaded, fast, token_budget)
        self.server: Server = self.task.model.server
        self.stand_in, self.engine = self.task.model.stand_in, ServerCalls()

    @classmethod
    def runs(cls, model: object) -> bool:
        return isinstance(model, Served)

    def forget(self) -> None:
        self.server.forget()
        if self.stand_in:
            self.stand_in.forget()

    def reworded(self, prompt: str | None, system: str | None) -> Self:
        other = copy.copy(self)
        other.task = self.task.reworded(prompt, system)
        other.stand_in = self.stand_in and self.stand_in.reworded(prompt, system)
        return other

    @contextmanager
    def interruptible(self, check: Callable[[], None]) -> Iterator[None]:
        """Calls that were sent already run to their end, and nothing waits for them."""
        before, self.engine.check = self.engine.check, check
        try:
            with self.stand_in.interruptible(check) if self.stand_in else nullcontext():
                yield
        finally:
            self.engine.check = before

    def _settings(self) -> tuple[list[Any], object]:
        server = self.server
        offers = server.has_chat, server.is_greedy, server.top_logprobs, server.scoring
        return [server.model, *offers, self.stand_in and self.stand_in.digest()], None

    def __repr__(self) -> str:
        what = f"labels {self.labels}" if self.labels else self.task.name
        return f"<whyword.Classifier {self.name!r}: {what}, served as {self.server.model!r}>"


@dataclass
class ServerCalls:
    """Takes the engine's place. A request's `build` gives a `Row` for each index."""

    token_budget: int = _CALLS_AT_ONCE
    check: Callable[[], None] = lambda: None

    def answer(
        self, requests: Sequence[Request], progress: Progress | None = None
    ) -> list[Answer | InputError]:
        """Returns an answer for each request. Once a row has failed, the rest of its request is not sent."""
        rows = [(number, row) for number, each in enumerate(requests) for row in range(len(each.lengths))]
        outcomes: list[dict[int, Outcome]] = [{} for _ in requests]
        errors: dict[int, InputError] = {}

        def run(place: tuple[int, int]) -> None:
            number, row = place
            try:
                if number not in errors:
                    outcomes[number][row] = requests[number].build(np.array([row]))[0]()
            except InputError as error:
                errors.setdefault(number, error)

        began = perf_counter()
        # Unlike an executor's threads, these do not hold up the program's end after Ctrl-C.
        with ThreadPool(max(1, min(_CALLS_AT_ONCE, len(rows)))) as pool:
            finished, done = pool.imap_unordered(run, rows), 0
            while done < len(rows):
                self.check()
                with suppress(multiprocessing.TimeoutError):
                    finished.next(_SECONDS_BETWEEN_CHECKS)
                    done += 1
                if progress:
                    progress(done, len(rows))
        seconds = (perf_counter() - began) / max(len(rows), 1)
        return [errors.get(number) or _joined(each, seconds) for number, each in enumerate(outcomes)]


def _joined(by_row: dict[int, Outcome], seconds: float) -> Outcomes:
    each = [by_row[row] for row in sorted(by_row)]
    logits = torch.tensor([outcome.logits for outcome in each], dtype=torch.float64)
    return Outcomes(logits, seconds=seconds * len(each), each=each)
