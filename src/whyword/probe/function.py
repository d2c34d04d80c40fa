"""The one door from a method to the model: one text and one target, seen as a function."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag
from torch import Tensor

from whyword.errors import InputError
from whyword.model.autograd import PlainGradient
from whyword.model.encoding import Encoded
from whyword.model.head import Head, Objective, Output
from whyword.model.requests import Answer, Batch, Indices, Inquiry, Pass, Request, Requests
from whyword.model.vocabulary import Vocabulary
from whyword.probe.cache import Known, KnownResult, KnownSum, Memo

Players = Literal["unit", "token"]
Points = Callable[[Indices], Tensor]  # the indices of some rows -> their embeddings (rows, tokens, width)


class Probe:
    """Whatever runs the model is a generator: call it with `yield from`.

    Token axes include the tokens that the tokenizer's template adds.
    """

    def __init__(
        self,
        encoded: Encoded,
        vocabulary: Vocabulary,
        head: Head,
        target: int | None = None,
        memo: Memo | None = None,
    ) -> None:
        self._encoded = encoded
        self._vocabulary = vocabulary
        self._memo, self._shares = memo or Memo(), memo is not None
        self.head = head
        self.target = target  # None is the likeliest label, for a method that runs only at the text
        self.unit_count = len(encoded.units)
        self.forward_passes = self.backward_passes = 0
        self.saved_seconds = 0.0  # what the rows that came from the memo took at first
        self._seconds = 0.0
        self.warnings = list(encoded.warnings)

    @cached_property
    def embeddings(self) -> Tensor:
        """The word embeddings of the text, (tokens, width)."""
        return self._vocabulary.embed(self._encoded.ids)

    @cached_property
    def template(self) -> Tensor:
        """(tokens,), True where the tokenizer added the token."""
        return torch.as_tensor(self.players("token") < 0, device=self.embeddings.device)

    @property
    def embedding_table(self) -> Tensor:
        """The embeddings of the whole vocabulary, (vocabulary, width)."""
        return self._vocabulary.table

    def players(self, kind: Players) -> Indices:
        """For each token, the number of the player that owns it, or -1 for the template's."""
        alignment = self._encoded.alignment
        if kind == "unit":
            return alignment.groups()
        own = np.bincount(alignment.token, minlength=alignment.token_count) > 0
        return np.where(own, own.cumsum() - 1, -1)

    def has_token(self, name: str) -> bool:
        return name in self._vocabulary.special

    def token_embedding(self, name: str) -> Tensor:
        """The embedding of the "mask", "pad" or "unk" token, or the "mean" of all tokens."""
        if name == "mean":
            return self._vocabulary.mean
        if not self.has_token(name):
            others = [other for other in ("mask", "unk", "pad") if self.has_token(other)]
            raise InputError(
                f"This model has no {name} token. Use baseline={' or baseline='.join([*others, 'mean'])}."
            )
        return self._vocabulary.embed(torch.tensor([self._vocabulary.special[name]]))[0]

    def release(self) -> None:
        """Frees the embeddings, which are looked up again if needed."""
        vars(self).pop("embeddings", None)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    @property
    def known_logits(self) -> Tensor | None:
        """The text's own, once a pass has given them."""
        return self._memo.prediction

    def predict(self) -> Requests[Tensor]:
        """The logits of the text itself. This pass is no part of a method's cost."""
        if self._memo.prediction is None:
            answer = yield from self._ask(self._at(lambda _: self.embeddings[None], 1), counted=False)
            self._memo.prediction = answer.logits[0]
        return self._memo.prediction

    def value(self, output: Output, point: Tensor | None = None) -> Requests[float]:
        """The output at a point (tokens, width), or else at the text, where the prediction is reused."""
        objective = self.objective(output)
        if point is None and self._memo.prediction is not None:
            self.forward_passes += 1
            return float(objective(self._memo.prediction))
        embeddings = self.embeddings if point is None else point
        answer = yield from self._ask(self._at(lambda _: embeddings[None], 1))
        return float(objective(answer.logits))

    def values(
        self, coalitions: NDArray[np.bool_], players: Indices, baseline: Tensor | None, output: Output
    ) -> Requests[NDArray[np.float64]]:
        """The output for each coalition (rows, players). See `logits`."""
        objective = self.objective(output)
        values: NDArray[np.float64] = objective(
            (yield from self.logits(coalitions, players, baseline))
        ).numpy()
        return values

    def logits(
        self, coalitions: NDArray[np.bool_], players: Indices, baseline: Tensor | None
    ) -> Requests[Tensor]:
        """The logits for each coalition (rows, players), running a repeated one only once.

        The tokens of absent players take the baseline's embeddings, or are deleted if it is None.
        """
        distinct, inverse = np.unique(np.asarray(coalitions, dtype=bool), axis=0, return_inverse=True)
        if not self._shares:
            return (yield from self._ask(self._without(distinct, players, baseline))).logits[inverse.ravel()]
        known = self._memo.rows(baseline)
        if self._memo.prediction is not None:
            known[np.packbits(np.ones_like(players)).tobytes()] = Known(self._memo.prediction.tolist(), 0.0)
        keys = [np.packbits(coalition[players] | (players < 0)).tobytes() for coalition in distinct]
        new = [row for row, key in enumerate(keys) if key not in known]
        self.forward_passes += len(keys) - len(new)  # a method's cost is what it would be alone
        self.saved_seconds += sum(known[key].seconds for key in keys if key in known)
        if new:
            answer = yield from self._ask(self._without(distinct[new], players, baseline))
            for row, logits in zip(new, answer.logits.tolist(), strict=True):
                known[keys[row]] = Known(logits, answer.seconds / len(new))
        return torch.tensor([known[key].logits for key in keys], dtype=torch.float64)[inverse.ravel()]

    def gradient(self, output: Output) -> Requests[Tensor]:
        """The output's gradient at the text's own embeddings, (tokens, width)."""
        return self.weighted_gradient(None, [1.0], output)

    def weighted_gradient(
        self, points: Points | None, weights: ArrayLike, output: Output
    ) -> Requests[Tensor]:
        """The sum of the output's gradients at many points, each times its weight."""
        _, gradient = yield from self.differentiate(points, weights, self.objective(output))
        return gradient

    def shared_gradient(
        self, points: Points, weights: NDArray[np.float64], parts: Mapping[Hashable, Indices], output: Output
    ) -> Requests[Tensor]:
        """As `weighted_gradient`, but a part of the rows that another method has summed does not run again.

        `parts` holds each row once. A part's name must tell its points and their weights.
        """
        if not self._shares or self._encoded.windows:
            return (yield from self.weighted_gradient(points, weights, output))
        known, named = self._memo.sums, {(output, self.target, name): rows for name, rows in parts.items()}
        for key in named.keys() & known.keys():
            self.forward_passes += len(named[key])  # a method's cost is what it would be alone
            self.backward_passes += len(named[key])
            self.saved_seconds += known[key].seconds
        if new := {key: rows for key, rows in named.items() if key not in known}:
            order = np.concatenate(list(new.values()))
            by_part = block_diag(*(weights[rows, None] for rows in new.values()))
            inquiry = Inquiry(PlainGradient(), self.objective(output), torch.from_numpy(by_part))
            request = self._at(lambda rows: points(order[rows]), len(order))
            answer = yield from self._ask(replace(request, inquiry=inquiry))
            for (key, rows), gradient in zip(new.items(), answer.totals[0], strict=True):
                known[key] = KnownSum(gradient, answer.seconds * len(rows) / len(order))
        return torch.stack([known[key].gradient for key in named]).sum(dim=0)

    def once(self, name: Hashable, steps: Callable[["Probe"], Requests[Tensor]]) -> Requests[Tensor]:
        """A result that is the same for every method and target. Each is charged what it took."""
        if not self._shares or self._encoded.windows:
            return (yield from steps(self))
        if known := self._memo.results.get(name):
            self.saved_seconds += known.seconds
        else:
            own = Probe(self._encoded, self._vocabulary, self.head, self.target, self._memo)
            value = yield from steps(own)
            passes = own.forward_passes, own.backward_passes
            known = self._memo.results[name] = KnownResult(value, passes, own._seconds, own.warnings)
        self.forward_passes += known.passes[0]
        self.backward_passes += known.passes[1]
        for message in known.warnings:
            self.warn(message)
        return known.value

    def differentiate(
        self, points: Points | None, weights: ArrayLike, objective: Objective
    ) -> Requests[tuple[Tensor, Tensor]]:
        """The logits at the points, and the weighted gradient of any function of them."""
        logits, gradient = yield from self.run(PlainGradient(), objective, points, weights)
        return logits, gradient

    def objective(self, output: Output) -> Objective:
        return self.head.objective(output, self.target)

    def run(
        self,
        procedure: Pass,
        objective: Objective,
        points: Points | None = None,
        weights: ArrayLike = (1.0,),
        directions: Points | None = None,
    ) -> Requests[tuple[Tensor, ...]]:
        """The logits at the points, or else at the text, then the weighted sum of each result of a pass."""

        def build(rows: Indices) -> Batch:
            batch = self._batch(slice(None), points(rows) if points else self.embeddings[None])
            return replace(batch, direction=directions(rows)) if directions else batch

        inquiry = Inquiry(procedure, objective, torch.tensor(np.asarray(weights, dtype=np.float64)))
        lengths = np.full(len(inquiry.weights), len(self._encoded.ids))
        answer = yield from self._ask(Request(lengths, build, inquiry))
        if points is None and self._memo.prediction is None:
            self._memo.prediction = answer.logits[0]
        return answer.logits, *answer.totals

    def by_window(self, scores: Callable[["Probe"], Requests[Tensor]]) -> Requests[Tensor]:
        """Token scores that exist only inside a window, as attention does, averaged over the windows."""
        return scores(self)

    def _ask(self, request: Request, counted: bool = True) -> Requests[Answer]:
        answer = yield request
        self._seconds += answer.seconds
        if counted:
            rows, inquiry = len(request.lengths), request.inquiry
            self.forward_passes += rows * (inquiry.procedure.forward if inquiry else 1)
            self.backward_passes += rows * (inquiry.procedure.backward if inquiry else 0)
        if not all(t.isfinite().all() for t in (answer.logits, *answer.totals)):
            raise InputError(
                "The model gave an output or a gradient that is not finite. "
                "Check its weights, load it in float32, or choose another baseline."
            )
        return answer

    def _without(self, coalitions: NDArray[np.bool_], players: Indices, baseline: Tensor | None) -> Request:
        def kept(rows: Indices) -> Tensor:
            return torch.as_tensor(
                coalitions[rows][:, players] | (players < 0), device=self.embeddings.device
            )

        if baseline is not None:
            return self._at(
                lambda rows: self.embeddings.where(kept(rows)[..., None], baseline), len(coalitions)
            )
        lengths = coalitions @ np.bincount(players[players >= 0]) + np.sum(players < 0)
        if not lengths.all():
            self._allow_empty_text()
        return Request(np.maximum(lengths, 1), lambda rows: self._shortened(kept(rows)))

    def _at(self, points: Points, count: int) -> Request:
        lengths = np.full(count, len(self._encoded.ids))
        return Request(lengths, lambda rows: self._batch(slice(None), points(rows)))

    def _batch(self, positions: slice | Tensor, embeddings: Tensor) -> Batch:
        def rows_of(tokens: Tensor) -> Tensor:
            return tokens.to(embeddings.device)[positions].expand(embeddings.shape[:2])

        types = self._encoded.types
        return Batch(rows_of(self._encoded.ids), None if types is None else rows_of(types), embeddings)

    def _shortened(self, kept: Tensor) -> Batch:
        """Rows of one length that hold only the kept tokens. One that keeps none gets the start token."""
        empty = ~kept.any(dim=1, keepdim=True)
        kept[:, :1] |= empty
        positions = kept.nonzero()[:, 1].view(len(kept), -1)
        batch = self._batch(positions, self.embeddings[positions])
        if not empty.any():
            return batch
        ids = batch.ids.masked_fill(empty, self._vocabulary.special["start"])
        return Batch(ids, batch.types, self._vocabulary.embed(ids))

    def _allow_empty_text(self) -> None:
        if not self.has_token("start"):
            raise InputError("Deleting every word leaves this model no token to read. Use another baseline.")
        self.warn("Deleting every word leaves this model no token, so its start token stands for that text.")
