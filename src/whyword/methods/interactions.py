"""Finds the pairs of units that matter most together, by deleting units. It needs only the model's output."""

import numpy as np
from numpy.random import Generator

from whyword.errors import InputError
from whyword.methods.coalitions import Coalitions, Floats
from whyword.methods.pair_indices import interaction_indices
from whyword.model.head import Output
from whyword.model.requests import Indices, Requests
from whyword.probe.coalition_table import CoalitionTable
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
        """With `between_texts`, only pairs with a unit from each text count."""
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
        sides = probe.in_second_text[players] if self._between_texts else players
        if len(np.unique(sides)) < 2:
            probe.warn("The text has no two units that can be deleted, so it has no pairs.")
            return []
        budget = self._affordable_budget()
        if self._screening:
            players = yield from self._shortlist(output)
        wanted = self._is_wanted(players)
        indices = yield from interaction_indices(
            lambda kept: self._values(players, CoalitionTable.of(kept), output),
            wanted,
            len(players),
            budget,
            rng,
        )
        pairs = np.sort(probe.first_units[players][np.transpose(np.triu_indices(len(players), 1))[wanted]])
        order = np.argsort(-np.abs(indices[wanted]), kind="stable")[:count]
        return [
            Interaction((i, j), score)
            for (i, j), score in zip(pairs[order].tolist(), indices[wanted][order].tolist(), strict=True)
        ]

    def _is_wanted(self, players: Indices) -> Coalitions:
        first, second = self._probe.in_second_text[players][np.array(np.triu_indices(len(players), 1))]
        return np.asarray((first != second) | (not self._between_texts))

    def _values(self, players: Indices, kept: CoalitionTable, output: Output) -> Requests[Floats]:
        """Returns the output for each coalition of these players. All others stay in the text."""
        columns = np.full(self._owners.max() + 1, -1)
        columns[players] = np.arange(len(players))
        coalitions = CoalitionTable(
            kept.rows,
            len(columns),
            lambda row, player: kept.keeps(row, columns[player]) | (columns[player] < 0),
        )
        return self._probe.values(coalitions, self._owners, None, output)

    def _affordable_budget(self) -> int:
        """Returns the coalitions that the estimate may run, within what the method has left of max_calls."""
        probe = self._probe
        if probe.max_calls is None:
            return self._budget
        spent = probe.forward_passes + 1  # with the text itself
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
        values = (yield from self._values(players, kept, output)).reshape(2, -1)
        effects, places = np.abs(values[:, :-1] - values[:, -1:]), np.zeros((2, n))
        sides = self._probe.in_second_text[players] & self._between_texts
        for own in sides, ~sides:  # each text gets half of the list, if pairs join the two
            places[:, own] = np.argsort(-effects[:, own], kind="stable").argsort()
        self._probe.warn(
            f"The text has {n:,} units, so pairs were sought among the {_SHORTLIST} strongest, with the "
            f"others left in place. Up to {_MOST_SEARCHED} units, all are searched."
        )
        return np.sort(players[np.argsort(places.min(axis=0), kind="stable")[:_SHORTLIST]])
