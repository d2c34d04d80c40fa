"""The probe with which a served model's sources are confirmed."""

from collections.abc import Sequence

import numpy as np

from whyword.backends.server import Outcome, Outcomes, request_for
from whyword.model.encoding import Written
from whyword.model.requests import Requests
from whyword.probe.answer import AnswerProbe, Floats
from whyword.probe.black_box import BlackBoxProbe
from whyword.probe.coalition_table import Mask
from whyword.probe.function import send
from whyword.tasks.served.base import Asked


class ServedProbe(BlackBoxProbe, AnswerProbe):
    """`whole` is the outcome of the unedited input, once `begin` has run."""

    _encoded: Asked

    def begin(self) -> Requests[None]:
        (self.whole,) = yield from self.outcomes(None, [0])

    def outcomes(self, kept: Mask | None, repeats: Sequence[int]) -> Requests[Sequence[Outcome]]:
        """Returns the outcome of each of those repeats of one call. Without `kept`, all units are kept."""
        texts = self._encoded.texts if kept is None else self._texts_with(kept)
        answer = yield from send(request_for([self._encoded.row(texts, n) for n in repeats]), self.ledger)
        assert isinstance(answer, Outcomes)
        self.ledger.warnings |= dict.fromkeys(message for each in answer.each for message in each.warnings)
        return answer.each

    @property
    def written(self) -> Written:
        return super().written._replace(places=[token.place for token in self.whole.tokens])

    def tokens_in(self, place: tuple[int, int]) -> Mask:
        return np.array([start < place[1] and place[0] < end for (start, end), _ in self.whole.tokens], bool)

    def by_token(self, kept: Mask | None = None) -> Requests[Floats]:
        (outcome,) = yield from self.outcomes(kept, [0])
        return self.on_own_tokens(outcome)

    def on_own_tokens(self, outcome: Outcome) -> Floats:
        """Returns its log-probabilities by the whole input's tokens, since an edit may cut them anew."""
        starts, theirs = ([token.place[0] for token in each.tokens] for each in (self.whole, outcome))
        values = [token.log_probability for token in outcome.tokens]
        if starts == theirs:
            return np.array(values)
        owners = (np.searchsorted(starts, theirs, side="right") - 1).clip(min=0)
        return np.asarray(np.bincount(owners, values, len(starts)), dtype=np.float64)
