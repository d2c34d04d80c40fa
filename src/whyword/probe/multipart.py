"""A probe of a text that is read in windows. Its function is the mean of their logits."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from whyword.model.autograd import mean_slope
from whyword.model.encoding import Encoded
from whyword.model.head import Head, Objective, Output
from whyword.model.requests import Batch, Indices, Pass, Request, Requests
from whyword.model.vocabulary import Vocabulary
from whyword.probe.cache import Memo
from whyword.probe.function import Points, Probe


def probe_of(
    encoded: Encoded, vocabulary: Vocabulary, head: Head, target: int | None = None, memo: Memo | None = None
) -> Probe:
    return (WindowedProbe if encoded.windows else Probe)(encoded, vocabulary, head, target, memo)


class _Window(Probe):
    """One window. Its objective is the whole text's, made linear there."""

    whole: "WindowedProbe"

    def objective(self, output: Output) -> Objective:
        logits = self.whole.known_logits
        assert logits is not None
        return _linear(mean_slope(self.whole.objective(output), logits[None], logits[None]))


class WindowedProbe(Probe):
    """Token axes span the whole text, with the template's tokens once. A pass is one window's."""

    def predict(self) -> Requests[Tensor]:
        if self._memo.prediction is None:
            each = yield from self._window_logits(self.embeddings, counted=False)
            self._memo.prediction, self._memo.windows = each.mean(dim=0), [Memo(logits) for logits in each]
        return self._memo.prediction

    def value(self, output: Output, point: Tensor | None = None) -> Requests[float]:
        return float(self.objective(output)((yield from self._mean_logits(point))))

    def logits(
        self, coalitions: NDArray[np.bool_], players: Indices, baseline: Tensor | None
    ) -> Requests[Tensor]:
        """A window that a coalition leaves whole does not run again. A deletion moves no window's edges."""
        total = torch.zeros(len(coalitions), len(self.head.labels), dtype=torch.float64)
        for index, positions in enumerate(self._encoded.windows):
            owners = players[positions]
            present = np.unique(owners[owners >= 0])
            window = yield from self._window(index)
            own = np.where(owners < 0, -1, np.searchsorted(present, owners))
            total += yield from window.logits(
                coalitions[:, present], own, None if baseline is None else baseline[positions]
            )
            self._charge(window)
        return total / len(self._encoded.windows)

    def run(
        self,
        procedure: Pass,
        objective: Objective,
        points: Points | None = None,
        weights: ArrayLike = (1.0,),
        directions: Points | None = None,
    ) -> Requests[tuple[Tensor, ...]]:
        """By the chain rule: each window's pass, for its logits times the objective's slope at their mean."""
        windows, means, totals = self._encoded.windows, [], list[Tensor]()
        constant = _constant_slope(objective, len(self.head.labels))
        for row, weight in enumerate(torch.tensor(np.asarray(weights, dtype=np.float64))):
            point, direction = (None if f is None else f(np.array([row]))[0] for f in (points, directions))
            if (slope := constant) is None:
                start = end = yield from self._mean_logits(point)
                if procedure.spans_direction:
                    assert point is not None
                    assert direction is not None
                    end = yield from self._mean_logits(point + direction)
                slope = mean_slope(objective, start[None], end[None])
            each = []
            for index, positions in enumerate(windows):
                window = yield from self._window(index)
                logits, *results = yield from window.run(
                    procedure,
                    _linear(slope),
                    _part(point, positions),
                    [1 / len(windows)],
                    _part(direction, positions),
                )
                self._charge(window)
                totals = totals or [
                    r.new_zeros(*weight.shape, len(self.embeddings), *r.shape[1:]) for r in results
                ]
                for total, result in zip(totals, results, strict=True):
                    weighted = torch.tensordot(weight.to(result), result, dims=0)
                    total.index_add_(weight.ndim, torch.as_tensor(positions, device=total.device), weighted)
                each.append(logits)
            means.append(torch.cat(each).mean(dim=0))
        return torch.stack(means), *totals

    def by_window(self, scores: Callable[[Probe], Requests[Tensor]]) -> Requests[Tensor]:
        total = torch.zeros(len(self._encoded.ids), dtype=torch.float64)
        for index, positions in enumerate(self._encoded.windows):
            window = yield from self._window(index)
            total[positions] += (yield from scores(window)).cpu()
            self._charge(window)
        return total / len(self._encoded.windows)

    def _window(self, index: int) -> Requests[_Window]:
        yield from self.predict()
        whole, positions = self._encoded, self._encoded.windows[index]
        encoded = replace(
            whole,
            ids=whole.ids[positions],
            types=None if whole.types is None else whole.types[positions],
            alignment=whole.alignment.within(positions),
            windows=(),
        )
        window = _Window(encoded, self._vocabulary, self.head, self.target, self._memo.windows[index])
        window.whole = self
        return window

    def _charge(self, window: Probe) -> None:
        self.forward_passes += window.forward_passes
        self.backward_passes += window.backward_passes
        self.saved_seconds += window.saved_seconds
        for message in window.warnings:
            self.warn(message)

    def _mean_logits(self, point: Tensor | None) -> Requests[Tensor]:
        if point is None:
            self.forward_passes += len(self._encoded.windows)
            return (yield from self.predict())
        return (yield from self._window_logits(point)).mean(dim=0)

    def _window_logits(self, point: Tensor, counted: bool = True) -> Requests[Tensor]:
        positions = torch.from_numpy(np.stack(self._encoded.windows)).to(point.device)

        def build(rows: Indices) -> Batch:
            return self._batch(positions[rows], point[positions[rows]])

        request = Request(np.full(len(positions), positions.shape[1]), build)
        return (yield from self._ask(request, counted)).logits


def _part(values: Tensor | None, positions: Indices) -> Points | None:
    return None if values is None else lambda _: values[positions][None]


def _linear(slope: Tensor) -> Objective:
    return lambda logits: (logits * slope.to(logits)).sum(dim=-1)


def _constant_slope(objective: Objective, labels: int) -> Tensor | None:
    """A linear objective's slope, such as a logit's, is known without running every window first."""
    logits = torch.from_numpy(np.random.default_rng(0).normal(size=(8, labels)))
    slopes = mean_slope(objective, logits, logits)
    return slopes[:1] if torch.allclose(slopes, slopes[:1], rtol=1e-12, atol=0) else None
