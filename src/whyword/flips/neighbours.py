"""Proposes choices of edits that resemble the best ones that were tried."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyword.flips.edits import Choice
from whyword.flips.surrogate import Surrogate

_CONSIDERED = 400  # edits, of a long text
_ADDED = 40  # the most promising edits, which are added to other choices
_PARENTS = 6  # of each size
_SWAPPED = 3  # a parent's weakest edits
_ALWAYS_VARIED = 3  # choices of up to this many edits; of larger ones, only the two largest sizes are


class Neighbours:
    """`ranked` holds every edit, best first by the guide, and `word_of` each edit's word."""

    def __init__(self, ranked: Sequence[int], word_of: Sequence[int], surrogate: Surrogate) -> None:
        self._best_first = surrogate.best_first
        strong = [edit for choice in self._best_first[:_CONSIDERED] if len(choice) == 1 for edit in choice]
        edits = np.array(list(dict.fromkeys([*ranked[:_CONSIDERED], *strong])))
        progress, chances = surrogate.estimate([frozenset({edit}) for edit in edits.tolist()])
        self._progress = dict(zip(edits.tolist(), progress.tolist(), strict=True))
        self._promising: list[int] = edits[np.argsort(-chances, kind="stable")[:_ADDED]].tolist()
        by_word: dict[int, int] = {}
        for edit in edits[np.argsort(-progress, kind="stable")].tolist():
            by_word.setdefault(word_of[edit], edit)
        self._strongest = list(by_word.values())

    def strongest(self, count: int) -> Choice:
        """Returns the best edit of each of the `count` words whose edits do most by themselves."""
        return frozenset(self._strongest[:count])

    def of_the_best(self, largest: int) -> Iterator[Choice]:
        """Varies the best choices of up to `largest` edits: drops weak edits, adds one, or swaps one."""
        yield from (frozenset({edit}) for edit in self._promising)
        yield from map(self.strongest, range(2, min(largest, len(self._strongest)) + 1))
        by_size: dict[int, list[Choice]] = {}
        for choice in self._best_first:
            if len(choice) <= largest:
                by_size.setdefault(len(choice), []).append(choice)
        for size in sorted(by_size):
            is_varied = size <= _ALWAYS_VARIED or size >= max(by_size) - 1
            for parent in by_size[size][:_PARENTS] if is_varied else ():
                members = sorted(parent, key=lambda edit: self._progress.get(edit, 0.0))
                yield from (frozenset(members[dropped:]) for dropped in range(2, size))
                yield from (parent - {edit} for edit in members)
                for kept in [parent, *(parent - {edit} for edit in members[:_SWAPPED])]:
                    yield from (kept | {edit} for edit in self._promising)
