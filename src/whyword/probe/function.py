"""The probe: the model's output for one text and one target, as a function that a method can call."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag
from torch import Tensor

from whyword.errors import InputError
from whyword.model.encoding import Encoded
from whyword.model.head import Objective, Output
from whyword.model.network.autograd import GateSlope, PlainGradient
from whyword.model.network.gating import SHUT
from whyword.model.requests import Answer, Indices, Inquiry, Pass, Request, Requests
from whyword.model.vocabulary import Vocabulary
from whyword.probe.cache import Cache, fingerprint
from whyword.probe.coalition_table import Coalitions, CoalitionTable, digest
from whyword.probe.ledger import Ledger
from whyword.probe.rows import Points, Rows

Players = Literal["unit", "token"]  # what a coalition keeps or removes as one


def _in_ledger(name: str) -> Any:
    return property(
        lambda probe: getattr(probe._ledger, name), lambda probe, value: setattr(probe._ledger, name, value)
    )


class Probe:
    """Every function here that runs the model is a generator: call it with `yield from`.

    Token axes include the template's tokens, which the tokenizer or the task adds to the user's text.
    Probes that are given the same cache share their results.
    """

    forward_passes: int = _in_ledger("forward")
    backward_passes: int = _in_ledger("backward")
    saved_seconds: float = _in_ledger("saved_seconds")
    warnings: list[str] = _in_ledger("warnings")
    deletes_only = False  # whether the model is a function, which no baseline can be given
    max_calls: int | None = None  # of such a function

    def __init__(
        self, encoded: Encoded, vocabulary: Vocabulary, target: int | None = None, cache: Cache | None = None
    ) -> None:
        self._encoded, self._vocabulary, self._rows = encoded, vocabulary, Rows(encoded, vocabulary)
        self._cache, self._shares = cache or Cache(), cache is not None
        self._ledger = Ledger(warnings=list(encoded.warnings))
        self.head = encoded.head
        self.target = target  # None means the likeliest label, for a method that runs only at the text
        self.unit_count = len(encoded.units)

    @property
    def embeddings(self) -> Tensor:
        """The word embeddings of the text, (tokens, width)."""
        return self._rows.embeddings

    @cached_property
    def template(self) -> Tensor:
        """(tokens,), True where the token is no part of the user's text."""
        return torch.as_tensor(self.players("token") < 0, device=self.embeddings.device)

    def replaceable(self, with_template: bool) -> Tensor:
        """Returns (tokens, 1), True where a baseline may replace the token. It never replaces an answer."""
        allowed, answer = ~self.template | with_template, self._encoded.answer
        return (allowed if answer is None else allowed & ~answer.to(allowed.device))[:, None]

    @property
    def embedding_table(self) -> Tensor:
        """The embeddings of the whole vocabulary, (vocabulary, width)."""
        return self._vocabulary.table

    def players(self, kind: Players) -> Indices:
        """Returns for each token the number of the player that owns it, or -1 for the template's."""
        alignment = self._encoded.alignment
        if kind == "unit":
            return alignment.groups()
        own = np.bincount(alignment.token, minlength=alignment.token_count) > 0
        return np.where(own, own.cumsum() - 1, -1)

    def token_shares(self, kind: Players, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Divides each player's score equally among its tokens."""
        owners = self.players(kind)
        return np.where(owners >= 0, (scores / np.bincount(owners[owners >= 0]))[owners], 0.0)

    @cached_property
    def in_second_text(self) -> NDArray[np.bool_]:
        """Tells for each of the players that are units whether it belongs to the second text."""
        alignment, owners = self._encoded.alignment, self.players("unit")
        segments = np.array([unit.segment for unit in self._encoded.units])
        return np.bincount(owners[alignment.token], segments[alignment.unit]) > 0

    @property
    def first_units(self) -> Indices:
        """The position of each player's unit. Of units that share a token, it is the first."""
        alignment, owners = self._encoded.alignment, self.players("unit")
        units = np.full(owners.max() + 1, self.unit_count)
        np.minimum.at(units, owners[alignment.token], alignment.unit)
        return units

    @property
    def deletable(self) -> NDArray[np.bool_]:
        """Tells for each of the players that are units whether deleting it removes any token."""
        owners = self.players("unit")
        return np.isin(np.arange(owners.max() + 1), owners[~self._rows.always_kept(owners, deleting=True)])

    @property
    def has_answer(self) -> bool:
        """Whether the text is a language model's prompt, which an answer's tokens follow."""
        return (answer := self._encoded.answer) is not None and bool(answer.any())

    def has_token(self, name: str) -> bool:
        return name in self._vocabulary.special

    def token_embedding(self, name: str) -> Tensor:
        """Returns the embedding of the "mask", "pad" or "unk" token, or the "mean" of all tokens."""
        if name == "mean":
            return self._vocabulary.mean
        if not self.has_token(name):
            others = [other for other in ("mask", "unk", "pad") if self.has_token(other)]
            raise InputError(
                f"This model has no {name} token. Use baseline={' or baseline='.join([*others, 'mean'])}."
            )
        return self._vocabulary.embed(torch.tensor([self._vocabulary.special[name]]))[0]

    def release(self) -> None:
        """Frees the embeddings, which are looked up again if they are needed."""
        self._rows = replace(self._rows)

    def warn(self, message: str) -> None:
        """Adds a warning to the explanation, unless it has that one already."""
        self._ledger.warn(message)

    @property
    def known_logits(self) -> Tensor | None:
        """The logits of the text itself, or None until a pass has given them."""
        return self._cache.prediction

    def objective(self, output: Output) -> Objective:
        """Returns the function from logits to the number that is explained."""
        return self.head.objective(output, self.target)

    def predict(self) -> Requests[Tensor]:
        """Returns the logits of the text itself. This pass does not count towards a method's cost."""
        if self._cache.prediction is None:
            answer = yield from send(self._rows.at(lambda _: self.embeddings[None], 1), Ledger())
            self._cache.prediction = answer.logits[0]
        return self._cache.prediction

    def value(self, output: Output, point: Tensor | None = None) -> Requests[float]:
        """Returns the output at the embeddings `point` (tokens, width), or else at the text's own."""
        objective = self.objective(output)
        if point is None and self._cache.prediction is not None:
            self._ledger.forward += 1
            return float(objective(self._cache.prediction))
        embeddings = self.embeddings if point is None else point
        answer = yield from send(self._rows.at(lambda _: embeddings[None], 1), self._ledger)
        return float(objective(answer.logits))

    def values(
        self, coalitions: Coalitions, players: Indices, baseline: Tensor | None, output: Output
    ) -> Requests[NDArray[np.float64]]:
        """Returns the output for each coalition. The arguments are those of `logits`."""
        objective = self.objective(output)
        return np.asarray(objective((yield from self.logits(coalitions, players, baseline))))

    def logits(self, coalitions: Coalitions, players: Indices, baseline: Tensor | None) -> Requests[Tensor]:
        """Returns the logits for each coalition (rows, players). A repeated coalition runs only once.

        The tokens of absent players take the baseline's embeddings, or are deleted if it is None.
        """
        distinct, inverse = CoalitionTable.of(coalitions).distinct()
        if baseline is None and self._rows.leaves_nothing(distinct, players):
            self._allow_empty_text()
        if not self._shares:
            answer = yield from send(self._rows.without(distinct, players, baseline), self._ledger)
            return answer.logits[inverse]
        filler = None if baseline is None else fingerprint(baseline)

        def key(kept_tokens: NDArray[np.bool_]) -> Hashable:
            return filler, digest(kept_tokens)

        def compute(missing: list[Hashable], ledger: Ledger) -> Requests[Iterable[list[float]]]:
            unknown = distinct.with_rows(np.array([row_of[each] for each in missing]))
            request = self._rows.without(unknown, players, baseline)
            return list((yield from send(request, ledger)).logits.tolist())

        if self._cache.prediction is not None:
            whole = key(np.ones(len(players), dtype=bool))
            self._cache.results[whole] = self._cache.prediction.tolist(), Ledger(forward=1)
        keys = [key(coalition[players] | (players < 0)) for coalition in distinct]
        row_of = {each: row for row, each in enumerate(keys)}
        found = yield from self._cache.fetch(dict.fromkeys(keys, 1), compute, self._ledger)
        by_key = dict(zip(row_of, found, strict=True))
        return torch.tensor([by_key[each] for each in keys], dtype=torch.float64)[inverse]

    def gradient(self, output: Output) -> Requests[Tensor]:
        """Returns the output's gradient at the text's own embeddings, (tokens, width)."""
        return self.weighted_gradient(None, [1.0], output)

    def weighted_gradient(
        self, points: Points | None, weights: ArrayLike, output: Output
    ) -> Requests[Tensor]:
        """Returns the sum of the output's gradients at many points, each times its weight."""
        _, gradient = yield from self.differentiate(points, weights, self.objective(output))
        return gradient

    def shared_gradient(
        self, points: Points, weights: NDArray[np.float64], parts: Mapping[Hashable, Indices], output: Output
    ) -> Requests[Tensor]:
        """Returns `weighted_gradient`, but reuses the sum of any group of rows that another method has run.

        `parts` divides the rows into named groups. A name must identify the group's points and weights.
        """
        if not self._shares or self._encoded.parts:
            return (yield from self.weighted_gradient(points, weights, output))
        explained = output, self.target, self.head.against
        groups: dict[Hashable, Indices] = {(explained, name): rows for name, rows in parts.items()}

        def compute(missing: list[Hashable], ledger: Ledger) -> Requests[Tensor]:
            order = np.concatenate([groups[key] for key in missing])
            matrix = block_diag(*(weights[groups[key], None] for key in missing))
            return self._charging(ledger).weighted_gradient(lambda rows: points(order[rows]), matrix, output)

        sizes = {key: len(rows) for key, rows in groups.items()}
        return torch.stack((yield from self._cache.fetch(sizes, compute, self._ledger))).sum(dim=0)

    def once(self, name: Hashable, steps: Callable[["Probe"], Requests[Tensor]]) -> Requests[Tensor]:
        """Returns a result that is the same for every method and target, and computes it only once."""

        def compute(_: object, ledger: Ledger) -> Requests[list[Tensor]]:
            return [(yield from steps(self._charging(ledger)))]

        if not self._shares:
            return (yield from steps(self))
        results: list[Tensor] = yield from self._cache.fetch({("once", name): 1}, compute, self._ledger)
        return results[0]

    def differentiate(
        self, points: Points | None, weights: ArrayLike, objective: Objective
    ) -> Requests[tuple[Tensor, Tensor]]:
        """Returns the logits at the points, and the weighted gradient of any function of them."""
        logits, gradient = yield from self.run(PlainGradient(), objective, points, weights)
        return logits, gradient

    def run(
        self,
        procedure: Pass,
        objective: Objective,
        points: Points | None = None,
        weights: ArrayLike = (1.0,),
        directions: Points | None = None,
    ) -> Requests[tuple[Tensor, ...]]:
        """Runs a pass at the points, or else at the text. Returns the logits, then each weighted result."""
        inquiry = Inquiry(procedure, objective, torch.tensor(np.asarray(weights, dtype=np.float64)))
        request = self._rows.at(points or (lambda _: self.embeddings[None]), len(inquiry.weights), directions)
        answer = yield from send(replace(request, inquiry=inquiry), self._ledger)
        if points is None and self._cache.prediction is None:
            self._cache.prediction = answer.logits[0]
        return answer.logits, *answer.totals

    def gate_slopes(self, gates: NDArray[np.float64], output: Output) -> Requests[NDArray[np.float64]]:
        """Runs a copy of the text for each row of `gates` (copies, tokens), which lie between 0 and 1.

        Returns the output's slope for the logarithm of each gate in the lower layers and in the last layer,
        (copies, tokens, 2). While the target is None, the first copy must be all open: it sets the target.
        """
        # With two exclusive labels, each copy may explain its own likeliest: only the sign differs.
        mirrored = self.head.kind == "softmax" and len(self.head.labels) == 2 and output != "logit"
        if self.target is None and not mirrored:
            self.target = int((yield from self.predict()).argmax())
        logs = torch.from_numpy(gates).log().clamp(min=SHUT).to(self.embeddings)[..., None].expand(-1, -1, 2)
        logits, slopes = yield from self.run(
            GateSlope(),
            self.objective(output),
            lambda rows: self.embeddings.expand(len(rows), -1, -1),
            np.eye(len(gates)),
            logs.__getitem__,
        )
        if self.target is None:
            self._cache.prediction, self.target = logits[0], int(logits[0].argmax())
            slopes[logits.argmax(dim=-1) != self.target] *= -1
        return np.asarray(slopes)

    def by_window(self, scores: Callable[["Probe"], Requests[Tensor]]) -> Requests[Tensor]:
        """Returns token scores that exist only inside one row, as attention does, averaged over the rows."""
        return scores(self)

    def _charging(self, ledger: Ledger) -> "Probe":
        """Returns a copy of this probe whose passes go into another ledger."""
        probe = copy.copy(self)
        probe._ledger = ledger
        return probe

    def _allow_empty_text(self) -> None:
        if not self.has_token("start"):
            raise InputError("Deleting every word leaves this model no token to read. Use another baseline.")
        self.warn("Deleting every word leaves this model no token, so its start token stands for that text.")


def send(request: Request, ledger: Ledger) -> Requests[Answer]:
    """Hands a request to the scheduler, enters its cost in the ledger, and returns its checked answer."""
    answer = yield request
    rows, inquiry = len(request.lengths), request.inquiry
    forward, backward = (inquiry.procedure.forward, inquiry.procedure.backward) if inquiry else (1, 0)
    ledger.add(Ledger(rows * forward, rows * backward, answer.seconds))
    if not all(tensor.isfinite().all() for tensor in (answer.logits, *answer.totals)):
        raise InputError(
            "The model gave an output or a gradient that is not finite. "
            "Check its weights, load it in float32, or choose another baseline."
        )
    return answer
