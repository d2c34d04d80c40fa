"""Chooses which edits to try next, until a flip is proved to be the shortest or the calls run out."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from whyword.attribution.flips.edits import Choice, Edits
from whyword.attribution.flips.surrogate import Surrogate
from whyword.attribution.flips.trials import Trials
from whyword.methods.coalitions import Floats

Q = {"batch": 4, "share": 0.5, "parents": 6, "pool": 40, "gain": 1.0, "first": 3}


class Searcher:
    def __init__(self, edits: Edits, trials: Trials, scores: Floats) -> None:
        self._edits, self._trials, self._scores = edits, trials, scores

    def run(self, top: int) -> list[Choice]:
        """Searches, and returns up to `top` flips that need each of their edits, fewest edits first."""
        while self._trials.left and (batch := self._next_batch()):
            self._trials.run(batch)
        for flip in self.flips()[:top]:
            if len(unchecked := self._unchecked(flip)) <= self._trials.left:
                self._trials.run(unchecked)
        checked = [flip for flip in self.flips() if not self._unchecked(flip)]
        by_text = {(e.text, e.text_pair): f for f in reversed(checked) for e in [self._edits.applied(f)]}
        return [flip for flip in checked if flip in by_text.values()][:top]

    def flips(self) -> list[Choice]:
        """Returns the flips that hold no other known flip, the shortest and then the clearest first."""
        outcomes, found = self._trials.outcomes, list[Choice]()
        flips = (choice for choice, outcome in outcomes.items() if outcome.flips)
        for flip in sorted(flips, key=lambda f: (len(f), outcomes[f].margin, -outcomes[f].probability)):
            if not any(other < flip for other in found):
                found.append(flip)
        return found

    def first_incomplete_size(self) -> int | None:
        """Returns the smallest size of which some choice is untried, or None if all have been tried."""
        sizes = range(1, len(self._edits.editable) + 1)
        return next((size for size in sizes if any(self._untried(self._edits.of_size(size)))), None)

    def _next_batch(self) -> list[Choice]:
        left, size, flips = self._trials.left, self.first_incomplete_size(), self.flips()
        bound = len(flips[0]) if flips else len(self._edits.editable) + 1
        if size is None or (size >= bound and size > 1):
            return []
        outcomes = self._trials.outcomes
        surrogate = Surrogate(self._edits, self._scores, {c: o.margin for c, o in outcomes.items()})
        count = max(int(Q["batch"]), len(outcomes) // 25)
        unchecked = self._unchecked(flips[0]) if flips else []
        rest = list(islice(self._untried(self._edits.of_size(size)), left + 1))
        if bound == 1 and len(rest) > left:
            return []
        if unchecked and left <= 2 * len(unchecked) + count and len(unchecked) <= left:
            candidates, count = unchecked, 1
        elif len(rest) <= Q["share"] * left or (size + 1 >= bound and len(rest) <= left):
            candidates, count = rest, len(rest) if size == 1 else 2 * count
        else:
            candidates = [
                choice
                for choice in self._untried(dict.fromkeys([*self._near_the_best(surrogate, bound), *rest]))
                if len(choice) < bound
                and self._edits.allows(choice)
                and (3 * len(choice) < left or len(self._unchecked(choice)) < min(left, max(4, left // 2)))
            ]
            count = min(count, max(1, left // 4))
        if not candidates:
            return []
        sizes = np.array([len(choice) for choice in candidates])
        gain = (bound - sizes).clip(min=1) if flips else 1 / sizes
        worth = surrogate.estimate(candidates)[1] + Q["gain"] * np.log(gain)
        return [candidates[index] for index in np.argsort(-worth, kind="stable")[:count]]

    def _near_the_best(self, surrogate: Surrogate, bound: int) -> Iterator[Choice]:
        """Yields the choices that differ by one edit from the best that were tried."""
        outcomes = self._trials.outcomes
        means, chances = surrogate.estimate([frozenset({edit}) for edit in range(len(self._edits.all))])
        pool = np.argsort(-chances, kind="stable")[: int(Q["pool"])].tolist()
        yield from (frozenset({edit}) for edit in pool)
        ranked = {self._edits.word_of[e]: e for e in np.argsort(means, kind="stable").tolist()}
        order = sorted(ranked.values(), key=lambda edit: -means[edit])
        yield from (frozenset(order[:n]) for n in range(2, min(bound, self._trials.left // 3, 200)))
        by_size: dict[int, list[Choice]] = {}
        for choice in sorted(outcomes, key=lambda choice: outcomes[choice].margin):
            if 0 < len(choice) <= min(bound, self._trials.left + 3):
                by_size.setdefault(len(choice), []).append(choice)
        for size in sorted(by_size):
            if 3 < size < max(by_size) - 1:
                continue
            for parent in by_size[size][: int(Q["parents"])]:
                members = sorted(parent, key=means.__getitem__)
                yield from (frozenset(members[n:]) for n in range(2, size))
                yield from (parent - {edit} for edit in members)
                for kept in [parent, *(parent - {edit} for edit in members[:3])]:
                    yield from (kept | {edit} for edit in pool)

    def _unchecked(self, flip: Choice) -> list[Choice]:
        """Returns the untried choices that lack just one of the flip's edits."""
        return list(self._untried(flip - {edit} for edit in sorted(flip)))

    def _untried(self, choices: Iterable[Choice]) -> Iterator[Choice]:
        return (choice for choice in choices if choice not in self._trials.outcomes)
