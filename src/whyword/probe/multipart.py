"""The probe of a text that the model reads in several rows, called parts, such as a long text's windows."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from whyword.model.encoding import Encoded
from whyword.model.head import Objective, Output
from whyword.model.network.autograd import mean_slope
from whyword.model.requests import Indices, Pass, Requests
from whyword.model.vocabulary import Vocabulary
from whyword.probe.answer import AnswerProbe
from whyword.probe.black_box import BlackBoxProbe
from whyword.probe.cache import Cache
from whyword.probe.coalition_table import ROWS_AT_ONCE, Coalitions, CoalitionTable
from whyword.probe.function import Probe
from whyword.probe.rows import Points


def probe_for(
    encoded: Encoded, vocabulary: Vocabulary, target: int | None = None, cache: Cache | None = None
) -> Probe:
    in_one_row = AnswerProbe if encoded.written else Probe
    kind = BlackBoxProbe if encoded.texts else MultipartProbe if encoded.parts else in_one_row
    return kind(encoded, vocabulary, target, cache)


class _PartProbe(Probe):
    """The probe of one part. Its objective is the whole text's, made linear at the text."""

    slope: Callable[[Output], Tensor]

    def objective(self, output: Output) -> Objective:
        return _linear(self.slope(output))


class MultipartProbe(Probe):
    """Token axes span the whole text, with each token once. A pass is one part through the model."""

    def logits(self, coalitions: Coalitions, players: Indices, baseline: Tensor | None) -> Requests[Tensor]:
        """A part that a coalition leaves whole does not run again. A deletion moves no part's edges."""
        yield from self.predict()
        table, changes = CoalitionTable.of(coalitions), []
        for index, positions in enumerate(self._encoded.parts):
            owners = players[positions]
            present = np.unique(owners.clip(min=0))  # never empty, even if every token of the part stays
            renumbered = np.where(owners < 0, -1, np.searchsorted(present, owners))
            filler = None if baseline is None else baseline[positions]
            outputs = yield from self._part(index).logits(table.with_players(present), renumbered, filler)
            # Most rows leave a part's outputs as in the row before, so only those that differ are held.
            firsts = np.flatnonzero(np.r_[True, (outputs[1:] != outputs[:-1]).any(dim=1).numpy()])
            changes.append((firsts, outputs[firsts]))

        def combined(rows: Indices) -> Tensor:
            by_part = [outputs[firsts.searchsorted(rows, "right") - 1] for firsts, outputs in changes]
            return self._encoded.combine(torch.stack(by_part, dim=-2))

        blocks = np.split(np.arange(table.rows), range(ROWS_AT_ONCE, table.rows, ROWS_AT_ONCE))
        return torch.cat([combined(rows) for rows in blocks])

    def run(
        self,
        procedure: Pass,
        objective: Objective,
        points: Points | None = None,
        weights: ArrayLike = (1.0,),
        directions: Points | None = None,
    ) -> Requests[tuple[Tensor, ...]]:
        """Applies the chain rule: each part's pass explains its outputs times the objective's slope."""
        yield from self.predict()
        parts, logits, totals = self._encoded.parts, [], list[Tensor]()
        constant = self._constant_slopes(objective)
        for row, weight in enumerate(torch.tensor(np.asarray(weights, dtype=np.float64))):
            point, direction = (None if f is None else f(np.array([row]))[0] for f in (points, directions))
            if (slopes := constant) is None:
                start, end = (yield from self._outputs(point)), None
                if procedure.spans_direction:
                    assert point is not None
                    assert direction is not None
                    end = yield from self._outputs(point + direction)
                slopes = self._slopes(objective, start, end)
            outputs = []
            for index, positions in enumerate(parts):
                part_logits, *results = yield from self._part(index).run(
                    procedure,
                    _linear(slopes[index]),
                    _within(point, positions),
                    [1 / len(parts)],
                    _within(direction, positions),
                )
                tokens = len(self._encoded.ids)
                totals = totals or [r.new_zeros(*weight.shape, tokens, *r.shape[1:]) for r in results]
                for total, result in zip(totals, results, strict=True):
                    weighted = torch.tensordot(weight.to(result), result, dims=0)
                    total.index_add_(weight.ndim, torch.as_tensor(positions, device=total.device), weighted)
                outputs.append(part_logits)
            logits.append(self._encoded.combine(torch.cat(outputs)))
        return torch.stack(logits), *totals

    def gate_slopes(self, gates: NDArray[np.float64], output: Output) -> Requests[NDArray[np.float64]]:
        """Each part explains the output made linear at the text, so that no part has to run twice."""
        yield from self.predict()
        total = np.zeros((*gates.shape, 2))
        for index, positions in enumerate(self._encoded.parts):
            total[:, positions] += yield from self._part(index).gate_slopes(gates[:, positions], output)
        return total / len(self._encoded.parts)

    def by_window(self, scores: Callable[[Probe], Requests[Tensor]]) -> Requests[Tensor]:
        """Leaves out the rows that belong to other classes than the target."""
        yield from self.predict()
        total = torch.zeros(len(self._encoded.ids), dtype=torch.float64)
        decisive = np.flatnonzero(self._slopes(self.objective("logit"), self._outputs_at_text()).any(dim=1))
        for index in decisive.tolist():
            total[self._encoded.parts[index]] += (yield from scores(self._part(index))).cpu()
        return total / len(decisive)

    def _part(self, index: int) -> Probe:
        part = _PartProbe(self._encoded.part(index), self.vocabulary, self.target, self._cache.parts[index])
        part.ledger = self.ledger
        part.slope = lambda output: self._slopes(self.objective(output), self._outputs_at_text())[index]
        return part

    def _slopes(self, objective: Objective, start: Tensor, end: Tensor | None = None) -> Tensor:
        """Returns the objective's gradient for the parts' outputs at `start`, or its mean up to `end`.

        It is multiplied by the number of parts, and their results are averaged. So each part's pass works
        with numbers of the usual size, which matters to the rules that add a constant to a divisor.
        """

        def of_outputs(flat: Tensor) -> Tensor:
            return objective(self._encoded.combine(flat.unflatten(-1, start.shape)))

        flat = start.reshape(1, -1).clone()
        if end is not None:
            return mean_slope(of_outputs, flat, end.reshape(1, -1)).view_as(start) * len(start)
        return torch.autograd.grad(of_outputs(flat.requires_grad_()), flat)[0].view_as(start) * len(start)

    def _constant_slopes(self, objective: Objective) -> Tensor | None:
        """Returns the slopes of a linear objective, such as a logit. They need no pass of their own."""
        draws = np.random.default_rng(0).normal(size=(8, *self._outputs_at_text().shape))
        slopes = torch.stack([self._slopes(objective, draw) for draw in torch.from_numpy(draws)])
        return slopes[0] if torch.allclose(slopes, slopes[:1], rtol=1e-12, atol=0) else None


def _within(values: Tensor | None, positions: Indices) -> Points | None:
    return None if values is None else lambda _: values[positions][None]


def _linear(slope: Tensor) -> Objective:
    return lambda outputs: (outputs * slope.to(outputs)).sum(dim=-1)
