"""Scores each word by how much it stands in the way of a flip, before the search begins."""

from contextlib import suppress
from dataclasses import replace
from heapq import heappop, heappush

import numpy as np

from whyword import methods
from whyword.errors import ModelError, UnsupportedError
from whyword.flips.edits import Edits
from whyword.flips.trials import Trials
from whyword.methods.coalitions import Floats
from whyword.methods.gates import Gates
from whyword.model import scheduler
from whyword.model.encoding import Encoded
from whyword.probe.cache import Cache
from whyword.probe.multipart import probe_for

_MOST_PASSES = 5  # as good as eight on SST's dev split
_TEXTS_FOR_A_PASS = 10  # the budget must pay for this many texts for each pass of the guide
_SHARE_FOR_PASSAGES = 0.4  # of the budget


def guide(encoded: Encoded, cache: Cache, trials: Trials) -> tuple[Floats, str | None]:
    """Returns each word's score and the guide's name: gates if the model can serve them, or else passages.

    Without gates, a text so short that the search deletes each of its words anyway needs no guide.
    """
    classifier, edits = trials.classifier, trials.edits
    usual = int(Gates().for_task(classifier.traits).passes)
    passes = min(usual, _MOST_PASSES, trials.left // _TEXTS_FOR_A_PASS)
    if passes and edits.all and not (method := Gates(passes=passes)).unmet_requirements(classifier.offers):
        head, label, sign = trials.goal.explained()
        probe = probe_for(replace(encoded, head=head), classifier.vocabulary(), label, cache)
        with suppress(ModelError, UnsupportedError):
            scores = scheduler.result_of(classifier.engine, method(probe, np.random.default_rng(0)))
            trials.calls += (probe.ledger.forward + probe.ledger.backward) // max(1, len(encoded.parts))
            return sign * encoded.alignment.pool(np.asarray(scores.values)), methods.spec_of(method)
        trials.calls += 2 * passes
    if 2 * len(edits.all) > trials.left >= _TEXTS_FOR_A_PASS:
        return _by_halving(edits, trials), "passages"
    return np.zeros(len(edits.words)), None


def _by_halving(edits: Edits, trials: Trials) -> Floats:
    """Deletes each half of the text, and then each half of whichever passage has had the most effect.

    A word's score is its share of the effect of the shortest passage that it was deleted with.
    """
    scores, margin = np.zeros(len(edits.words)), trials.outcomes[frozenset()].margin
    reserved = trials.left - int(_SHARE_FOR_PASSAGES * trials.left)
    passages = [(0.0, 0, len(edits.all))]
    while passages and trials.left - 2 >= reserved:
        _, start, end = heappop(passages)
        halves = {frozenset(range(*h)): h for h in [(start, (start + end) // 2), ((start + end) // 2, end)]}
        trials.run(filter(edits.allows, halves))
        for choice, (first, last) in halves.items():
            # A passage that holds one of the texts whole cannot be deleted, so it is halved at once.
            effect = margin - trials.outcomes[choice].margin if choice in trials.outcomes else np.inf
            scores[edits.word_of[first:last]] = effect / len(choice) if np.isfinite(effect) else 0.0
            if len(choice) > 1:
                heappush(passages, (-effect / len(choice) ** 0.5, first, last))
    return scores
