"""Chooses which edits to try next, until a flip is proved to be the shortest or the calls run out."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from whyword.flips.edits import Choice
from whyword.flips.neighbours import Neighbours
from whyword.flips.surrogate import Surrogate
from whyword.flips.trials import Trials
from whyword.methods.coalitions import Floats

_BATCH = 4  # texts between two estimates
_GROWTH_OF_A_BATCH = 25  # a long search has one text in a batch for this many that it has tried
_CHOICES_FOR_A_CALL = 10  # ends the search where words repeat, so that many choices give one text for free
_MOST_RANKED = 4096  # untried choices of one size


class Searcher:
    """Tries every choice of a size if that takes at most half of the calls left, and else the likeliest.

    Once it has a flip, it tries only smaller choices, and keeps the calls to check that each edit is needed.
    """

    def __init__(self, trials: Trials, scores: Floats) -> None:
        """`scores` has the guide's score for each word."""
        self._edits, self._trials, self._scores = trials.edits, trials, scores[trials.edits.word_of]
        self._ranked: list[int] = np.argsort(-self._scores, kind="stable").tolist()
        self._edits.put_first(self._ranked)

    def run(self, top: int) -> list[Choice]:
        """Searches, and returns up to `top` flips that need each of their edits, fewest edits first."""
        most = _CHOICES_FOR_A_CALL * self._trials.left + len(self._trials.outcomes)
        while self._trials.left and len(self._trials.outcomes) < most and (batch := self._next_batch()):
            self._trials.run(batch)
        for flip in self.flips()[:top]:
            self._trials.run(self._checks(flip) or ())
        by_texts: dict[object, Choice] = {}
        for flip in self.flips():
            if self._checks(flip) == [] and len(by_texts) < top:
                by_texts.setdefault(self._edits.applied(flip), flip)
        return list(by_texts.values())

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
        return next((size for size in sizes if any(self._trials.untried(self._edits.of_size(size)))), None)

    def _next_batch(self) -> list[Choice]:
        left, size, flips = self._trials.left, self.first_incomplete_size(), self.flips()
        bound = len(flips[0]) if flips else len(self._edits.editable) + 1  # only smaller choices are of use
        if size is None or size >= max(bound, 2):
            return []
        rest = list(islice(self._trials.untried(self._edits.of_size(size)), min(left + 1, _MOST_RANKED)))
        completes = 2 * len(rest) <= left or (size + 1 >= bound and len(rest) <= left)
        if size == 1 and (completes or bound == 1):  # all flips of one edit are worth showing
            return rest if completes else []
        margins = {choice: outcome.margin for choice, outcome in self._trials.outcomes.items()}
        surrogate, count = Surrogate(self._scores, margins), max(_BATCH, len(margins) // _GROWTH_OF_A_BATCH)

        def best(choices: list[Choice], count: int) -> list[Choice]:
            """Ranks the choices by their chance to be a flip, times the edits that they would save."""
            sizes = np.array([len(choice) for choice in choices])
            worth = surrogate.estimate(choices)[1] + np.log(bound - sizes if flips else 1 / sizes)
            return [choices[index] for index in np.argsort(-worth, kind="stable")[:count]]

        if flips and (checks := self._checks(flips[0])) and left <= 2 * len(checks) + count:
            return best(checks, 1)
        if completes:
            return best(rest, 2 * count)
        neighbours = Neighbours(self._ranked, self._edits.word_of, surrogate)
        # Until there is a flip, each batch also has a choice half as large again as any that has failed.
        failed = max(len(choice) for choice in margins if 3 * len(choice) < left or not choice)
        larger = [] if flips else self._usable([neighbours.strongest(failed * 3 // 2 + 1)], bound)
        choices = self._usable([*neighbours.of_the_best(min(bound, left + 3)), *rest], bound)
        return larger + (best(choices, min(count, max(1, left // 4))) if choices else [])

    def _usable(self, choices: Iterable[Choice], bound: int) -> list[Choice]:
        """Keeps the untried choices of fewer edits than the bound, if calls would be left to check them."""
        left = self._trials.left
        spare = min(left, max(4, left // 2)) - 1
        return [
            choice
            for choice in self._trials.untried(dict.fromkeys(choices))
            if len(choice) < bound
            and self._edits.allows(choice)
            and (len(choice) <= spare or self._checks(choice, spare) is not None)
        ]

    def _checks(self, flip: Choice, most: int | None = None) -> list[Choice] | None:
        """Returns the untried choices that lack just one of the flip's edits, or None if they are too many.

        By default the limit is what the budget pays for.
        """
        most = self._trials.left if most is None else most
        if len(flip) > most + len(self._trials.outcomes):
            return None
        checks = list(islice(self._trials.untried(flip - {edit} for edit in sorted(flip)), most + 1))
        return checks if len(checks) <= most else None
