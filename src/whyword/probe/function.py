"""The probe: the model's output for one text and one target, as a function that a method can call."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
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
from whyword.model.requests import Answer, Indices, Inquiry, Pass, Request, Requests, T
from whyword.model.vocabulary import Vocabulary
from whyword.probe.cache import Cache, fingerprint
from whyword.probe.coalition_table import Coalitions, CoalitionTable, digest
from whyword.probe.ledger import Ledger
from whyword.probe.rows import Points, RowBuilder

Players = Literal["unit", "token"]  # what a coalition keeps or removes as one


class Probe:
    """Every function here that runs the model is a generator: call it with `yield from`.

    Token axes include the template's tokens, which the tokenizer or the task adds to the user's text.
    Probes that are given the same cache share their results.
    """

    deletes_only = False  # whether the model reads only whole texts, so that it can be given no baseline
    max_calls: int | None = None  # of such a model

    def __init__(
        self, encoded: Encoded, vocabulary: Vocabulary, target: int | None = None, cache: Cache | None = None
    ) -> None:
        self._encoded, self.vocabulary, self._rows = encoded, vocabulary, RowBuilder(encoded, vocabulary)
        self._cache, self._shares = cache or Cache(), cache is not None
        self.ledger = Ledger(warnings=dict.fromkeys(encoded.warnings))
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

    def players(self, kind: Players) -> Indices:
        """Returns for each token the number of the player that owns it, or -1 for the template's."""
        if kind == "unit":
            return self._unit_players
        alignment = self._encoded.alignment
        in_text = np.bincount(alignment.token, minlength=alignment.token_count) > 0
        return np.where(in_text, in_text.cumsum() - 1, -1)

    @cached_property
    def _unit_players(self) -> Indices:
        return self._encoded.alignment.groups()

    @cached_property
    def segments(self) -> Indices:
        """The number of the segment to which each of the players that are units belongs."""
        return np.array([unit.segment for unit in self._encoded.units])[self.first_units]

    @cached_property
    def in_context(self) -> NDArray[np.bool_]:
        """Tells for each of those players whether an answer can rest on it: whether it is no question's."""
        return np.isin(self.segments, np.flatnonzero(self._encoded.in_context))

    def units_of(self, players: Sequence[int]) -> list[int]:
        """Returns the positions of those players' units, in the players' order."""
        alignment = self._encoded.alignment
        owners = self.players("unit")[alignment.token]
        return [unit for player in players for unit in np.unique(alignment.unit[owners == player]).tolist()]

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
        return self._rows.answer_length > 0

    def has_token(self, name: str) -> bool:
        return name in self.vocabulary.special

    def token_embedding(self, name: str) -> Tensor:
        """Returns the embedding of the "mask", "pad" or "unk" token, or the "mean" of all tokens."""
        if name == "mean":
            return self.vocabulary.mean
        if not self.has_token(name):
            others = [other for other in ("mask", "unk", "pad") if self.has_token(other)]
            raise InputError(
                f"This model has no {name} token. Use baseline={' or baseline='.join([*others, 'mean'])}."
            )
        return self.vocabulary.embed(torch.tensor([self.vocabulary.special[name]]))[0]

    def release(self) -> None:
        """Frees the embeddings, which are looked up again if they are needed."""
        self._rows = replace(self._rows)

    def warn(self, message: str) -> None:
        """Adds a warning to the explanation, unless it has that one already."""
        self.ledger.warnings[message] = None

    def objective(self, output: Output) -> Objective:
        """Returns the function from logits to the number that is explained."""
        return self.head.objective(output, self.target)

    def predict(self) -> Requests[Tensor]:
        """Returns the logits of the text itself. This pass does not count towards a method's cost."""
        if self._cache.prediction is None:
            outputs = (yield from send(self._parts_at(None), Ledger())).logits
            self._cache.prediction = self._combined(outputs)
            self._cache.parts = [Cache(each) for each in outputs[: len(self._encoded.parts)]]
        return self._cache.prediction

    def value(self, output: Output, point: Tensor | None = None) -> Requests[float]:
        """Returns the output at the embeddings `point` (tokens, width), or else at the text's own."""
        return float(self.objective(output)(self._combined((yield from self._outputs(point)))))

    def values(
        self, coalitions: Coalitions, players: Indices, baseline: Tensor | None, output: Output
    ) -> Requests[NDArray[np.float64]]:
        """Returns the output for each coalition. The arguments are those of `logits`."""
        objective = self.objective(output)  # first, since it refuses an output that the model lacks
        return np.asarray(objective((yield from self.logits(coalitions, players, baseline))))

    def logits(self, coalitions: Coalitions, players: Indices, baseline: Tensor | None) -> Requests[Tensor]:
        """Returns the logits for each coalition (rows, players). A repeated coalition runs only once.

        The tokens of absent players take the baseline's embeddings, or are deleted if it is None. A token
        whose player is -1 always stays.
        """
        distinct, inverse = CoalitionTable.of(coalitions).distinct()
        if baseline is None:
            self._require_a_token(distinct, players)
        if not self._shares:
            answer = yield from send(self._rows.without(distinct, players, baseline), self.ledger)
            return answer.logits[inverse]
        filler = None if baseline is None else fingerprint(baseline)
        if self._cache.prediction is not None:
            whole = filler, digest(np.ones(len(players), dtype=bool))
            self._cache.results[whole] = self._cache.prediction.tolist(), Ledger(forward=1)
        keys = [(filler, digest(coalition[players] | (players < 0))) for coalition in distinct]
        row_of: dict[Hashable, int] = {key: row for row, key in enumerate(keys)}

        def compute(probe: Probe, missing: list[Hashable]) -> Requests[Iterable[list[float]]]:
            unknown = distinct.with_rows(np.array([row_of[key] for key in missing]))
            answer = yield from send(self._rows.without(unknown, players, baseline), probe.ledger)
            return answer.logits.tolist()

        found = yield from self.shared(dict.fromkeys(row_of, 1), compute)
        return torch.tensor([found[key] for key in keys], dtype=torch.float64)[inverse]

    def gradient(self, output: Output) -> Requests[Tensor]:
        """Returns the output's gradient at the text's own embeddings, (tokens, width)."""
        return self.weighted_gradient(None, [1.0], output)

    def weighted_gradient(
        self, points: Points | None, weights: ArrayLike, output: Output
    ) -> Requests[Tensor]:
        """Returns the sum of the output's gradients at many points, each times its weight."""
        return (yield from self.run(PlainGradient(), self.objective(output), points, weights))[1]

    def shared_gradient(
        self, points: Points, weights: NDArray[np.float64], parts: Mapping[Any, Indices], output: Output
    ) -> Requests[Tensor]:
        """Returns `weighted_gradient`, but reuses the sum of any group of rows that another method has run.

        `parts` divides the rows into named groups. A name must identify the group's points and weights.
        """
        if not self._shares or self._encoded.parts:
            return (yield from self.weighted_gradient(points, weights, output))
        explained = output, self.target, self.head.against
        groups: dict[Hashable, Indices] = {(explained, name): rows for name, rows in parts.items()}

        def compute(probe: Probe, missing: list[Hashable]) -> Requests[Tensor]:
            order = np.concatenate([groups[key] for key in missing])
            matrix = block_diag(*(weights[groups[key], None] for key in missing))
            return probe.weighted_gradient(lambda rows: points(order[rows]), matrix, output)

        found = yield from self.shared({key: len(rows) for key, rows in groups.items()}, compute)
        return torch.stack(list(found.values())).sum(dim=0)

    def shared(
        self,
        sizes: Mapping[Hashable, int],
        compute: Callable[["Probe", list[Hashable]], Requests[Iterable[T]]],
    ) -> Requests[dict[Hashable, T]]:
        """Returns the result for each key of `sizes`, and computes only those that the cache lacks.

        `compute` gets a probe to run its passes on, and the missing keys. Those passes are divided among the
        keys in proportion to their sizes, and count again for each probe that reuses a result.
        """
        results = self._cache.results
        for key in sizes.keys() & results.keys():
            self.ledger.add(results[key][1], reused=True)
        if missing := [key for key in sizes if key not in results]:
            probe, total = copy.copy(self), sum(sizes[key] for key in missing)
            probe.ledger = Ledger()
            values = yield from compute(probe, missing)
            self.ledger.add(probe.ledger)
            costs = {size: probe.ledger.share(size / total) for size in set(sizes.values())}
            results |= {key: (value, costs[sizes[key]]) for key, value in zip(missing, values, strict=True)}
        return {key: results[key][0] for key in sizes}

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
        answer = yield from send(replace(request, inquiry=inquiry), self.ledger)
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

    def _require_a_token(self, coalitions: CoalitionTable, players: Indices) -> None:
        if self._rows.tokens_left(coalitions, players).all():
            return
        if not self.has_token("start"):
            raise InputError("Deleting every word leaves this model no token to read. Use another baseline.")
        self.warn("Deleting every word leaves this model no token, so its start token stands for that text.")

    def _parts_at(self, point: Tensor | None) -> Request:
        """Returns a request for each row in which the model reads the text, at `point` or else as it is."""
        return self._rows.parts_at(self.embeddings if point is None else point)

    def _outputs(self, point: Tensor | None) -> Requests[Tensor]:
        """Returns the outputs (parts, outputs) of those rows."""
        if point is not None:
            return (yield from send(self._parts_at(point), self.ledger)).logits
        yield from self.predict()
        self.ledger.forward += len(self._encoded.parts) or 1
        return self._outputs_at_text()

    def _outputs_at_text(self) -> Tensor:
        caches = self._cache.parts or [self._cache]
        return torch.stack([cache.prediction for cache in caches if cache.prediction is not None])

    def _combined(self, outputs: Tensor) -> Tensor:
        return self._encoded.combine(outputs) if self._encoded.parts else outputs[0]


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
