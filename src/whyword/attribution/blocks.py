"""Explains the rows of a table, in blocks that are the same on every run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from whyword.attribution.cluster import Checkpoint, Failure, Pool
from whyword.attribution.explainer import Explainer, Settings, memos_for
from whyword.data.example import Example
from whyword.data.tables import BadRow
from whyword.errors import InputError
from whyword.records.explanation import Explanation

Row = list[Explanation]  # for each method and target

# A block is what a stop can lose. One-pass methods need many texts to fill a batch; others fill their own.
_CHARACTERS_FOR_ONE_PASS, _CHARACTERS_FOR_MANY = 16_000, 400
_LEAST_A_ROW_COUNTS = 64


Explain = Callable[
    [Iterable[list[Example | BadRow]]], Iterable[list[Row]]
]  # blocks -> their results, in order


def explained(
    rows: Iterable[Example | BadRow], explain: Explain, cheap: bool, done: int = 0
) -> Iterator[list[Row]]:
    """The results of the rows after the first `done`, a block at a time.

    Batches round differently as their rows differ. So a block that was partly written runs whole again, and
    the scores are those of an unbroken run to the last bit.
    """
    blocks = _blocks(rows, _CHARACTERS_FOR_ONE_PASS if cheap else _CHARACTERS_FOR_MANY)
    for block in blocks:
        if done < len(block):
            for results in explain(chain([block], blocks)):
                yield results[done:]
                done = 0
            return
        done -= len(block)


def here(explainers: Sequence[Explainer]) -> Explain:
    return lambda blocks: (_results(block, explainers) for block in blocks)


def on(pool: Pool, model: Checkpoint, plans: Sequence[Settings]) -> Explain:
    def explain(blocks: Iterable[list[Example | BadRow]]) -> Iterator[list[Row]]:
        for result in pool.run(partial(_on_a_worker, model, plans, block) for block in blocks):
            if isinstance(result, Failure):
                raise InputError(f"A worker failed. {result.message} The same command goes on from there.")
            yield result

    return explain


def _on_a_worker(model: Checkpoint, plans: Sequence[Settings], block: list[Example | BadRow]) -> list[Row]:
    return _results(block, [Explainer(model.load(), settings) for settings in plans])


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
    memos = memos_for(explainers, len(texts))
    outcomes = zip(*(list(explainer.each_label(texts, memos)) for explainer in explainers), strict=True)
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
