"""The back end of a user's function from texts to probabilities: a black box."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from whyword.errors import CallError, InputError, first_line
from whyword.model.classifier import Classifier
from whyword.model.head import Head, bounded, log_odds_of
from whyword.model.requests import Answer, Progress, Request
from whyword.model.task import Loaded

Text = str | tuple[str, ...]

_TEXTS_IN_A_CALL = 64
_MOST_REMEMBERED, _MOST_VALUES = 2**20, 2**24  # texts, and the numbers for all of them


class FunctionModel(Classifier):
    engine: "FunctionCalls"
    architecture = "function"

    def __init__(self, loaded: Loaded, fast: bool, token_budget: int | None) -> None:
        super().__init__(loaded, fast, token_budget)
        assert self.head is not None
        self.engine = FunctionCalls(self.task.model, self.head, token_budget or _TEXTS_IN_A_CALL)

    @classmethod
    def runs(cls, model: object) -> bool:
        return callable(model)

    def forget(self) -> None:
        self.engine.known = {}

    @contextmanager
    def interruptible(self, check: Callable[[], None]) -> Iterator[None]:
        """A call of the user's function always runs to its end."""
        function = self.engine.function

        def checked(texts: list[Text]) -> Any:
            check()
            return function(texts)

        self.engine.function = checked
        try:
            yield
        finally:
            self.engine.function = function


@dataclass
class FunctionCalls:
    """Takes the engine's place. A request's `build` gives texts, and each row counts as one token."""

    function: Callable[[list[Text]], Any]
    head: Head  # of the kind "given" if the function returns probabilities, and otherwise it returns logits
    token_budget: int  # the most texts in one call
    known: dict[bytes, NDArray[np.float64]] = field(default_factory=dict)  # logits, by the text's digest

    def answer(
        self, requests: Sequence[Request], progress: Progress | None = None
    ) -> list[Answer | InputError]:
        """Returns an answer for each request. If a call fails, only the requests that cause it get errors."""
        most = min(_MOST_REMEMBERED, _MOST_VALUES // self._outputs)
        for key in list(islice(self.known, max(0, len(self.known) - most))):
            del self.known[key]
        total, began = sum(len(request.lengths) for request in requests), perf_counter()
        try:
            logits = self._logits((text for request in requests for text in _texts(request)), total, progress)
        except InputError as error:
            return [error] if len(requests) == 1 else [self.answer([request])[0] for request in requests]
        seconds = (perf_counter() - began) / max(total, 1)
        parts = logits.split([len(request.lengths) for request in requests])
        return [Answer(bounded(part), seconds=seconds * len(part)) for part in parts]

    def _logits(self, texts: Iterable[Text], total: int, progress: Progress | None) -> torch.Tensor:
        known = self.known  # another thread's call may put an empty one in its place
        keys: list[bytes] = []
        new: dict[bytes, Text] = {}
        for text in texts:
            keys.append(hashlib.blake2b(repr(text).encode(), digest_size=16).digest())
            if keys[-1] not in known:
                new[keys[-1]] = text
            if new and (len(new) == self.token_budget or len(keys) == total):
                known.update(zip(new, self._call(list(new.values())), strict=True))
                new = {}
                if progress:
                    progress(len(keys), total)
        return torch.from_numpy(np.array([known[key] for key in keys]).reshape(total, self._outputs))

    @property
    def _outputs(self) -> int:
        return len(self.head.labels)

    def _call(self, texts: list[Text]) -> NDArray[np.float64]:
        try:
            result = self.function(list(texts))
        except Exception as error:  # it is the user's code
            raise CallError(
                f"The function failed: it raised {type(error).__name__} ({first_line(error):.200}). It must "
                "accept a list of any texts, the empty one included."
            ) from error
        wanted = f"It must return a row of {self._outputs} probabilities for each text, one for each class."
        try:
            rows = np.array(result.tolist() if torch.is_tensor(result) else result, dtype=np.float64)
        except (TypeError, ValueError) as error:
            shown = " ".join(f"{result!r:.80}".split())
            raise CallError(f"The function failed: it returned {shown}. {wanted}") from error
        if self._outputs == 1 and rows.ndim == 1:
            rows = rows[:, None]
        if rows.shape != (len(texts), self._outputs):
            raise CallError(
                f"The function failed: it returned the shape {rows.shape} for a list of {len(texts)}. "
                f"{wanted}"
            )
        if self.head.kind != "given" and np.isfinite(rows).all():
            return rows
        if len(wrong := np.argwhere(~((rows >= -1e-6) & (rows <= 1 + 1e-6)))):
            value, text = rows[tuple(wrong[0])], texts[wrong[0, 0]]
            shown = "NaN" if np.isnan(value) else f"{value:.4g}"
            raise CallError(
                f"The function failed: it returned {shown} for {text!r:.60}. {wanted} Each lies from 0 to 1."
            )
        return log_odds_of(rows)


def _texts(request: Request) -> Iterable[Text]:
    return (request.build(row)[0] for row in np.arange(len(request.lengths))[:, None])
