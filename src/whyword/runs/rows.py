"""Explains the rows of a table, in blocks that are the same on every run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from whyword.data.example import Example
from whyword.data.tables import BadRow
from whyword.errors import InputError
from whyword.explaining import Explainer
from whyword.records import Explanation

Row = list[Explanation]  # for each method and target

# A block is what a stop can lose. One-pass methods need many texts to fill a batch; others fill their own.
_CHARACTERS_FOR_ONE_PASS, _CHARACTERS_FOR_MANY = 16_000, 400
_LEAST_A_ROW_COUNTS = 64


def explained(
    rows: Iterable[Example | BadRow], explainers: Sequence[Explainer], done: int = 0
) -> Iterator[list[Row]]:
    """The results of the rows after the first `done`, a block at a time.

    Batches round differently as their rows differ. So a block that was partly written runs whole again, and
    the scores are those of an unbroken run to the last bit.
    """
    cheap = all(explainer.is_cheap for explainer in explainers)
    for block in _blocks(rows, _CHARACTERS_FOR_ONE_PASS if cheap else _CHARACTERS_FOR_MANY):
        if done < len(block):
            yield _results(block, explainers)[done:]
        done = max(0, done - len(block))


def _blocks(rows: Iterable[Example | BadRow], characters: int) -> Iterator[list[Example | BadRow]]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        size += max(
            _LEAST_A_ROW_COUNTS, len(row.text) + len(row.text_pair or "") if isinstance(row, Example) else 0
        )
        if size >= characters:
            yield block
            block, size = [], 0
    yield block


def _results(block: list[Example | BadRow], explainers: Sequence[Explainer]) -> list[Row]:
    texts = [(row.text, row.text_pair) for row in block if isinstance(row, Example)]
    outcomes = zip(*(list(explainer.each_label(texts)) for explainer in explainers), strict=True)
    results = []
    for row in block:
        found = (
            [Explanation(error=row.error)] if isinstance(row, BadRow) else _joined(next(outcomes), explainers)
        )
        results.append([replace(explanation, id=row.id) for explanation in found])
    return results


def _joined(outcomes: Sequence[Row | InputError], explainers: Sequence[Explainer]) -> Row:
    """By target, so that a picture can set the methods side by side. An error that all share stands once."""
    errors = {
        e.spec: str(outcome)
        for e, outcome in zip(explainers, outcomes, strict=True)
        if isinstance(outcome, InputError)
    }
    found = [each for outcome in outcomes if not isinstance(outcome, InputError) for each in outcome]
    if not found and len(set(errors.values())) == 1:
        return [Explanation(error=errors.popitem()[1])]
    return by_target(found) + [Explanation(error=f"{spec}: {error}") for spec, error in errors.items()]


def by_target(explanations: Sequence[Explanation]) -> Row:
    targets = [explanation.target for explanation in explanations]
    return sorted(explanations, key=lambda explanation: targets.index(explanation.target))
