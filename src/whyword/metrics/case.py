"""One example and one label, as a metric sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from whyword.data.example import Example
from whyword.data.keywords.stems import stems
from whyword.methods.coalitions import Floats
from whyword.methods.perturbation import Removal, filler_for
from whyword.methods.players import places
from whyword.model.encoding import Encoded
from whyword.model.requests import Indices, Requests
from whyword.probe.coalition_table import Coalitions, Mask
from whyword.probe.function import Probe
from whyword.text.alignment import align
from whyword.text.units import Span


@dataclass(eq=False)
class Case:
    """What a metric gets to see. Scores come one for each unit, with NaN where the model never saw it.

    A metric removes players. A player is a unit that the model sees, or several that share a token.
    """

    example: Example
    encoded: Encoded
    probe: Probe
    target: int
    label: str | None  # the data's name for the target, or None if the target is not a true label
    found: dict[Any, Any] = field(default_factory=dict)  # what metrics work out once for all methods

    @cached_property
    def words(self) -> list[str]:
        texts = self.example.texts
        return [texts[segment][start:end] for segment, start, end in self.encoded.units]

    @cached_property
    def marked(self) -> Mask | None:
        """For each unit, whether it overlaps the rationale."""
        marked = self.overlapping(self.example.rationale)
        return marked if self.label is not None and marked.any() else None

    @cached_property
    def markable(self) -> Mask:
        """For each unit, whether people could mark it. They could not mark a query."""
        query = self.example.query_segment
        return np.array([unit.segment != query for unit in self.encoded.units])

    def overlapping(self, spans: Sequence[tuple[int, int, int]]) -> Mask:
        """Returns for each unit whether it overlaps one of the spans."""
        return align([Span(*span) for span in spans], self.encoded.units, keep_unmatched=False).seen

    @cached_property
    def graded(self) -> Floats | None:
        """For each unit, how strongly it supports the label."""
        fits = self.example.word_values and self.encoded.units == tuple(self.example.words)
        return np.array(self.example.word_values) if fits and self.label is not None else None

    @cached_property
    def stems(self) -> tuple[list[int], Mask]:
        """Each unit's stem, numbered by first use, and for each stem whether it is a keyword of the label."""
        if self.label is None or (keywords := self.example.keywords) is None:
            return [], np.zeros(0, dtype=bool)
        seen: dict[str, int] = {}
        numbers = [seen.setdefault(stem, len(seen)) for stem in stems(self.words, keywords.language)]
        wanted = keywords.by_label.get(self.label, ())
        return numbers, np.array([stem in wanted for stem in seen])

    @cached_property
    def _owners(self) -> Indices:
        return self.probe.players("unit")

    @cached_property
    def players(self) -> int:
        return int(self._owners.max()) + 1

    def by_player(self, scores: Floats) -> Floats:
        """Adds up the scores of each player's units."""
        alignment = self.encoded.alignment
        units, links = np.unique(alignment.unit, return_index=True)
        sums = np.bincount(self._owners[alignment.token[links]], np.nan_to_num(scores[units]), self.players)
        return np.asarray(sums, dtype=np.float64)

    def places(self, scores: Floats) -> Indices:
        """Returns for each player how many rank above it."""
        return places(self.by_player(scores))

    def logits(self, kept: Coalitions, baseline: Removal) -> Requests[Tensor]:
        """Returns the logits (rows, labels) for each row of kept players."""
        if baseline == "auto" and self.probe.deletes_only:
            self.probe.warn(
                "A function has no mask token, so the metrics delete words in place of masking them."
            )
            baseline = "delete"
        filler = yield from filler_for(self.probe, baseline)
        return (yield from self.probe.logits(kept, self._owners, filler))

    def probabilities(self, kept: Mask, baseline: Removal = "auto") -> Requests[Floats]:
        """Returns the target's probability for each row of kept players, or a regression's output."""
        logits = yield from self.logits(kept, baseline)
        values: Floats = self.probe.head.probabilities(logits)[:, self.target].numpy()
        return values
