"""Links tokens to units, and sums token scores into unit scores."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from whyword.text.units import Span


@dataclass(frozen=True)
class Alignment:
    """Links from tokens to units. The shares of a token's links add up to 1; a template token has none."""

    token: NDArray[np.int64]
    unit: NDArray[np.int64]
    share: NDArray[np.float64]
    token_count: int
    unit_count: int

    @classmethod
    def of(cls, links: Sequence[tuple[int, int, float]], token_count: int, unit_count: int) -> Self:
        """Builds it from (token, unit, share) triples."""
        token, unit, share = np.array(links, dtype=np.float64).reshape(-1, 3).T
        return cls(token.astype(np.int64), unit.astype(np.int64), share, token_count, unit_count)

    @property
    def seen(self) -> NDArray[np.bool_]:
        """Tells for each unit whether it has a token."""
        return np.bincount(self.unit, minlength=self.unit_count) > 0

    def pool(self, token_scores: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = np.bincount(self.unit, token_scores[self.token] * self.share, self.unit_count)
        return np.asarray(sums, dtype=np.float64)

    def within(self, positions: NDArray[np.int64]) -> Self:
        """Keeps only the tokens at these sorted positions."""
        kept = np.isin(self.token, positions)
        token = np.searchsorted(positions, self.token[kept])
        return replace(
            self, token=token, unit=self.unit[kept], share=self.share[kept], token_count=len(positions)
        )

    def groups(self) -> NDArray[np.int64]:
        """Returns each token's group number, or -1 for a template token.

        A group is a unit that has tokens. Units that share a token form one, as they cannot be removed apart.
        """
        size = self.token_count + self.unit_count
        graph = coo_array((self.share, (self.token, self.token_count + self.unit)), shape=(size, size))
        _, components = connected_components(graph, directed=False)
        groups = np.full(self.token_count, -1)
        groups[self.token] = np.unique(components[self.token], return_inverse=True)[1]
        return groups


def align(tokens: Sequence[Span | None], units: Sequence[Span], keep_unmatched: bool = True) -> Alignment:
    """Links each token to the units that it overlaps, by shared characters. Template tokens are None.

    `units` are sorted and do not overlap. With `keep_unmatched`, a token outside every unit (white space)
    joins the next unit in its text that has a token, or else the one before, so that no score is lost.
    """
    starts = [(unit.segment, unit.start) for unit in units]
    ends = [(unit.segment, unit.end) for unit in units]
    links: list[tuple[int, int, float]] = []
    lone: list[tuple[int, Span]] = []
    for position, token in enumerate(tokens):
        if token is None:
            continue
        touched = range(
            bisect_right(ends, (token.segment, token.start)), bisect_left(starts, (token.segment, token.end))
        )
        common = {u: min(token.end, units[u].end) - max(token.start, units[u].start) for u in touched}
        if total := sum(common.values()):
            links += [(position, u, characters / total) for u, characters in common.items()]
        else:
            lone.append((position, token))
    seen = sorted({unit for _, unit, _ in links})
    seen_ends = [ends[unit] for unit in seen]
    for position, token in lone if keep_unmatched and seen else ():
        index = bisect_right(seen_ends, (token.segment, token.start))
        if index == len(seen) or (index > 0 and seen_ends[index][0] != token.segment):
            index -= 1
        links.append((position, seen[index], 1.0))
    return Alignment.of(links, len(tokens), len(units))
