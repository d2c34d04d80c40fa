"""Explains the rows of a table, in blocks that are the same on every run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from whyword.attribution.explainer import Explainer, caches_for
from whyword.data.example import Example
from whyword.data.tables import BadRow
from whyword.errors import FUNCTION_FAILED, InputError
from whyword.records.explanation import Explanation

Row = list[Explanation]  # one row's explanations, for each method and target
Block = list[Example | BadRow]

# A stopped run loses at most one block. Methods with few passes need larger blocks to fill their batches.
_CHARACTERS_FOR_ONE_PASS, _CHARACTERS_FOR_FEW, _CHARACTERS_FOR_MANY = 16_000, 2000, 400
_LEAST_CHARACTERS_FOR_A_ROW = 64
MOST_FAILED_CALLS = 10  # rows in a row


def explain_rows(
    rows: Iterable[Example | BadRow],
    explain: Callable[[Iterable[Block]], Iterable[list[Row]]],
    explainers: Sequence[Explainer],
    done: int,
) -> Iterator[list[Row]]:
    """Yields the results of the rows after the first `done`, a block at a time.

    Rounding depends on which rows share a batch. So a block that was partly written runs whole again, and
    the scores equal those of an unbroken run to the last bit.
    """
    size = _CHARACTERS_FOR_FEW if 0 < sum(e.passes for e in explainers) <= 16 else _CHARACTERS_FOR_MANY
    blocks = _blocks(rows, _CHARACTERS_FOR_ONE_PASS if all(e.is_cheap for e in explainers) else size)
    for block in blocks:
        if done < len(block):
            for results in explain(chain([block], blocks)):
                yield results[done:]
                done = 0
            return
        done -= len(block)


def until_an_outage(blocks: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """Yields the blocks, but holds back the rows on which a user's function has failed until another works.

    If it fails on many rows in a row, the fault is not the texts'. The run then stops, and tries those rows
    again when it resumes.
    """
    held: list[Row] = []
    for block in blocks:
        rows = held + block
        errors = [next((e.error for e in row if FUNCTION_FAILED in (e.error or "")), None) for row in rows]
        done = max((index + 1 for index, error in enumerate(errors) if error is None), default=0)
        if done:
            yield rows[:done]
        if len(held := rows[done:]) >= MOST_FAILED_CALLS:
            raise InputError(
                f"{errors[done]} It failed on {len(held)} rows in a row, so the run stopped at id "
                f"{str(held[0][0].id)!r}. With --output, the same command resumes there."
            )
    if held:
        yield held


def _blocks(rows: Iterable[Example | BadRow], characters: int) -> Iterator[Block]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        length = len(row.text) + len(row.text_pair or "") if isinstance(row, Example) else 0
        size += max(length, _LEAST_CHARACTERS_FOR_A_ROW)
        if size >= characters:
            yield block
            block, size = [], 0
    yield block


def explain_block(block: Block, explainers: Sequence[Explainer]) -> list[Row]:
    examples = [row for row in block if isinstance(row, Example)]
    caches = caches_for(explainers, len(examples))
    outcomes = zip(*(list(explainer.each_label(examples, caches)) for explainer in explainers), strict=True)
    results = []
    for row in block:
        found = (
            [Explanation(error=row.error)] if isinstance(row, BadRow) else _joined(next(outcomes), explainers)
        )
        results.append([with_row(explanation, row) for explanation in found])
    return results


def with_row(explanation: Explanation, row: Example | BadRow) -> Explanation:
    """Gives an explanation its row's id and, unless it is an error, the row's true label and other cells."""
    extra = dict(explanation.extra)
    if isinstance(row, Example) and explanation.error is None:
        if row.is_labelled:
            extra["label"] = row.labels[0] if len(row.labels) == 1 else list(row.labels)
        if row.columns:
            extra["columns"] = dict(row.columns)
    return replace(explanation, id=row.id, extra=extra)


def _joined(outcomes: Sequence[Row | InputError], explainers: Sequence[Explainer]) -> Row:
    """Joins the methods' results for one row. If all failed with the same error, it is given only once."""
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
    """Groups explanations by focus and target, so that a picture can set the methods side by side."""
    subjects = [(explanation.focus, explanation.target) for explanation in explanations]
    return sorted(explanations, key=lambda each: subjects.index((each.focus, each.target)))
