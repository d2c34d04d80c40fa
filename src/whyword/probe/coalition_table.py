"""A table that says which players each of many inputs keeps, without holding all of its cells."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyword.model.requests import Indices

Mask = NDArray[np.bool_]

ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class CoalitionTable:
    """The cells are computed when they are read, so a row for each player takes no square of memory.

    Attributes:
        keeps: Tells whether a row keeps a player. It gets two arrays of indices that broadcast together.
    """

    rows: int
    players: int
    keeps: Callable[[Indices, Indices], Mask]

    @staticmethod
    def of(coalitions: "Coalitions") -> "CoalitionTable":
        if isinstance(coalitions, CoalitionTable):
            return coalitions
        cells = np.asarray(coalitions, dtype=bool)
        rows, players = cells.shape
        return CoalitionTable(rows, players, lambda row, player: cells[row, player])

    def cells(self, rows: Indices) -> Mask:
        """Returns the given rows, (rows, players)."""
        return self.keeps(rows[:, None], np.arange(self.players))

    def __iter__(self) -> Iterator[Mask]:
        for start in range(0, self.rows, ROWS_AT_ONCE):
            yield from self.cells(np.arange(start, min(start + ROWS_AT_ONCE, self.rows)))

    def with_rows(self, rows: Indices) -> "CoalitionTable":
        return CoalitionTable(len(rows), self.players, lambda row, player: self.keeps(rows[row], player))

    def with_players(self, players: Indices) -> "CoalitionTable":
        return CoalitionTable(self.rows, len(players), lambda row, player: self.keeps(row, players[player]))

    def distinct(self) -> tuple["CoalitionTable", Indices]:
        """Returns the table without its repeated rows, and for each row its position there."""
        numbers: dict[bytes, int] = {}
        positions = np.array([numbers.setdefault(digest(kept), len(numbers)) for kept in self], np.int64)
        return self.with_rows(np.unique(positions, return_index=True)[1]), positions


Coalitions = Mask | CoalitionTable  # (rows, players), True where the player is present


def leaving_one_out(players: int, and_whole: bool = False) -> CoalitionTable:
    """Returns the table whose row i lacks only player i. With `and_whole`, a last row keeps all."""
    return CoalitionTable(players + and_whole, players, np.not_equal)


def digest(kept: Mask) -> bytes:
    """Returns a key for a row, whose size does not grow with the row's."""
    return hashlib.blake2b(np.packbits(kept).tobytes(), digest_size=16).digest()
