"""Removes phrases from the rows that hold them, to count the errors that each one causes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyword.data.example import Example
from whyword.diagnosis.model import Model, Texts
from whyword.diagnosis.phrases import Phrases, Words, offsets, places
from whyword.diagnosis.predictions import Predictions
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.shortcuts.insertion import Candidate
from whyword.diagnosis.statistics import Flags, Indices, drawn, generator
from whyword.text.deletion import without

_MOST_ROWS, _MOST_SHARE = 500, 0.1  # for each phrase, whichever is more


@dataclass(frozen=True)
class Removal:
    """The `texts` that the `rows` became without a phrase, and which of them that `repaired` or `broke`."""

    rows: Indices
    texts: list[Texts]
    after: Predictions
    repaired: Flags
    broke: Flags


def removed(example: Example, phrase: Words) -> Texts:
    spans = list(places(example, phrase))

    def rest(segment: int, text: str) -> str:
        words, own = offsets(text), [span for span in spans if span.segment == segment]
        return without(text, words, [not any(a <= start < b for _, a, b in own) for start, _ in words])

    return rest(0, example.text), example.text_pair and rest(1, example.text_pair)


def removals(
    rows: Rows, phrases: Phrases, model: Model, candidates: Sequence[Candidate], seed: int
) -> list[Removal]:
    """Removes each phrase from its labelled rows. A row that holds nothing else cannot take part."""
    most, edits = max(_MOST_ROWS, int(_MOST_SHARE * len(rows))), []
    for phrase, _ in candidates:
        holders = phrases.rows(phrase)
        sample = drawn(generator(seed, "removal"), holders[rows.labelled[holders]], most)
        rests = {row: removed(rows.examples[row], phrases.words(phrase)) for row in sample.tolist()}
        edits.append({row: texts for row, texts in rests.items() if texts[0].strip()})
    found = []
    afters = model.predict_each("Removing phrases", [list(each.values()) for each in edits])
    for (_, label), by_row, after in zip(candidates, edits, afters, strict=True):
        own = np.array(list(by_row), dtype=np.intp)
        # A multi-label row may be wrong about other labels, for reasons that the phrase has no part in.
        judged = [label] if rows.predictions.multi_label else slice(None)
        was_right, is_right = (
            (each.chosen == rows.truth[own])[:, judged].all(axis=1) for each in (rows.predictions[own], after)
        )
        repaired, broke = after.answered & ~was_right & is_right, after.answered & was_right & ~is_right
        found.append(Removal(own, list(by_row.values()), after, repaired, broke))
    return found
