"""Finds the pairs of units that matter most together, by deleting units. It needs only the model's output."""

from functools import partial

import numpy as np
from numpy.random import Generator

from whyword.errors import InputError
from whyword.methods.coalitions import Floats
from whyword.methods.pair_indices import interaction_indices
from whyword.methods.players import places
from whyword.model.head import Output
from whyword.model.requests import Indices, Requests
from whyword.probe.coalition_table import Coalitions, CoalitionTable
from whyword.probe.function import Probe
from whyword.records.explanation import Interaction

PASSES_PER_UNIT = 24
_LEAST_PASSES_PER_UNIT = 6  # that `max_calls` may leave
_MOST_EXACT = 8  # units, of which every coalition runs
_MOST_SEARCHED = 64  # units. A longer text is cut down to a shortlist
_SHORTLIST = 24
_MOST_UNITS = 2000


class PairSearch:
    """The search in one text. Making one runs no pass, and raises InputError if the text is too long.

    Attributes:
        passes: The most coalitions that it runs.
    """

    def __init__(self, probe: Probe, between_texts: bool) -> None:
        """With `between_texts`, only pairs of units from different segments count."""
        self._probe, self._between_texts = probe, between_texts
        self._owners, self._players = probe.players("unit"), np.flatnonzero(probe.deletable)
        if (n := len(self._players)) > _MOST_UNITS:
            raise InputError(
                f"Pairs are sought among at most {_MOST_UNITS:,} units, and the text has {n:,}. "
                "Use sentences or paragraphs as units, or drop interactions."
            )
        self._searched, self._screening = (n, 0) if n <= _MOST_SEARCHED else (_SHORTLIST, 2 * n + 2)
        self._budget = 1 << n if n <= _MOST_EXACT else PASSES_PER_UNIT * self._searched
        self.passes = self._screening + self._budget

    def strongest(self, count: int, output: Output, rng: Generator) -> Requests[list[Interaction]]:
        """Returns the `count` pairs whose Shapley interaction indices are largest in size, largest first."""
        probe, players = self._probe, self._players
        # A pair counts if its two players are on different sides.
        sides = probe.segments if self._between_texts else np.arange(len(probe.segments))
        if len(np.unique(sides[players])) < 2:
            probe.warn("The text has no two units that can be deleted, so it has no pairs.")
            return []
        budget = self._affordable_budget()
        if self._screening:
            players = yield from self._shortlist(output)
        pairs = players[np.transpose(np.triu_indices(len(players), 1))]
        wanted = sides[pairs[:, 0]] != sides[pairs[:, 1]]
        values = partial(self._values, players, output)
        indices = (yield from interaction_indices(values, wanted, len(players), budget, rng))[wanted]
        units = np.sort(probe.first_units[pairs[wanted]])
        order = np.argsort(-np.abs(indices), kind="stable")[:count]
        return [Interaction(tuple(units[pair].tolist()), float(indices[pair])) for pair in order]

    def _values(self, players: Indices, output: Output, kept: Coalitions) -> Requests[Floats]:
        """Returns the output for each coalition of these players, which are sorted. All others stay."""
        owners = np.where(np.isin(self._owners, players), np.searchsorted(players, self._owners), -1)
        return self._probe.values(kept, owners, None, output)

    def _affordable_budget(self) -> int:
        """Returns the coalitions that the estimate may run, within what the method has left of max_calls."""
        probe = self._probe
        if probe.max_calls is None:
            return self._budget
        spent = probe.ledger.forward + 1  # with the text itself
        budget = min(self._budget, probe.max_calls - spent - self._screening)
        least = min(self._budget, _LEAST_PASSES_PER_UNIT * self._searched)
        if budget < least:
            raise InputError(
                f"The pairs need at least {self._screening + least:,} calls for this text after the method's "
                f"{spent:,}, and max_calls is {probe.max_calls:,}. Raise it, or use larger units."
            )
        if budget < self._budget:
            probe.warn(
                f"max_calls leaves the pairs {self._screening + budget:,} of the {self.passes:,} calls that "
                "they should have, so they are less certain."
            )
        return budget

    def _shortlist(self, output: Output) -> Requests[Indices]:
        """Returns the players that change the output most, by turns when deleted and when left alone."""
        players, n = self._players, len(self._players)
        # The first half deletes each player and then none. The second keeps each alone and then none.
        kept = CoalitionTable(2 * n + 2, n, lambda row, player: (row % (n + 1) == player) == (row > n))
        values = (yield from self._values(players, output, kept)).reshape(2, -1)
        effects, ranks = np.abs(values[:, :-1] - values[:, -1:]), np.zeros((2, n))
        sides = self._probe.segments[players] * self._between_texts
        for side in np.unique(sides):  # each text gets an equal part of the list, if pairs join two texts
            ranks[:, sides == side] = places(effects[:, sides == side])
        self._probe.warn(
            f"The text has {n:,} units, so pairs were sought among the {_SHORTLIST} strongest, with the "
            f"others left in place. Up to {_MOST_SEARCHED} units, all are searched."
        )
        return np.sort(players[np.argsort(ranks.min(axis=0), kind="stable")[:_SHORTLIST]])
