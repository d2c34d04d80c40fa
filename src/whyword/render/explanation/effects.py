"""Says what the deletions of an explanation showed, in the terms of the model's own output."""

import math
from collections.abc import Callable, Iterator

from whyword.records.method_specs import output_of
from whyword.records.optional_keys import Conflict
from whyword.render.explanation.captions import SIMILARITIES, Captions


class Effects:
    """Writes the outputs of an explanation's deletions.

    Attributes:
        meaning: What the figures are, such as "the probability of POSITIVE".
    """

    def __init__(self, captions: Captions) -> None:
        e, self._captions = captions.explanation, captions
        self._whole = e.deletions.output if e.deletions else None
        self._written: Callable[[float], str] = "{:z.3f}".format
        output, value = output_of(e.method), e.probabilities.get(e.target)
        is_the_value = self._whole is not None and math.isclose(self._whole, value or 0, abs_tol=1e-9)
        if self._whole is None:
            self.meaning, self._written = "the change in the output", "{:+z.3g}".format
        elif e.against is not None:
            self.meaning = f"the lead of {captions.subject} over {captions.side(-1).removeprefix('for ')}"
        elif is_the_value:
            measure = SIMILARITIES.get(e.similarity, "similarity") if e.traits.compares else "output"
            self.meaning = f"the {'probability' if output == 'probability' else measure}"
            self._written = "{:z.4f}".format
        elif e.score is not None:
            self.meaning = (
                f"the log-probability of {captions.subject}" if captions.answers else "the raw score"
            )
        elif output == "logit":
            self.meaning = f"the logit of {captions.subject}"
        else:
            self.meaning = f"the probability of {captions.subject}"
            self._written = lambda log_odds: f"{(1 + math.tanh(log_odds / 2)) / 2:.4f}"

    @property
    def legend(self) -> str:
        return f"Everything listed was really deleted. The figures beside it give {self.meaning}."

    def without(self, effect: float) -> str:
        """Returns the output with a unit and without it."""
        return f"without it: {self._change(0, effect)}"

    def notes(self, quoted: Callable[[int], str]) -> Iterator[str]:
        """Returns a sentence or two for each conflict. `quoted` names the unit at a position."""
        deletions = self._captions.explanation.deletions
        return (self._note(conflict, quoted) for conflict in (deletions.conflicts if deletions else ()))

    def _note(self, conflict: Conflict, quoted: Callable[[int], str]) -> str:
        words, side = _joined(list(map(quoted, conflict.units))), self._captions.side(conflict.sign)
        each = "each" if conflict.units[1:] else "it"
        if conflict.effect is None:
            return f"The gates count {words} {side}, but deleting {each} alone does not bear that out."
        if not conflict.partners:
            return (
                f"{words} stand in for each other: they count {side} together, but hardly one by one. "
                f"Without {'them all' if conflict.units[2:] else 'both'}: {self._change(0, conflict.effect)}."
            )
        other, partner = quoted(conflict.partners[0]), self._captions.explanation.units[conflict.partners[0]]
        change = self._change(partner.effect or 0, conflict.effect - (partner.effect or 0))
        return (
            f"Deleting {words} alone hides that it counts {side}, because {other} stands in for it or acts "
            f"together with it. Once {other} is gone, deleting it gives {change}."
        )

    def _change(self, earlier: float, effect: float) -> str:
        """Writes how a deletion moves the output, after an earlier one has had its effect."""
        if self._whole is None:
            return self._written(-effect)
        return (
            f"{self._written(self._whole - earlier)} \u2192 {self._written(self._whole - earlier - effect)}"
        )


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
