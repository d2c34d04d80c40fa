"""Explains the rows of a table, in blocks that are the same on every run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from whyword.attribution.explainer import Explainer, caches_for
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.data.tables import BadRow
from whyword.errors import CallError, InputError, OutageError
from whyword.model.classifier import Classifier
from whyword.records.explanation import Explanation
from whyword.runs.blocks import characters, cut
from whyword.runs.runner import MOST_FAILED_CALLS

Block = list[Example | BadRow]

# A stopped run loses at most one block. Methods with few passes need larger blocks to fill their batches.
_CHARACTERS_FOR_ONE_PASS, _CHARACTERS_FOR_FEW, _CHARACTERS_FOR_MANY = 16_000, 2000, 400


class ExplainedRow(NamedTuple):
    explanations: list[Explanation]  # for each method and target, and a record for each error
    failed_call: str | None = None  # the first error, among those of a user's function
    in_outage: bool = False  # whether a server answered no call at all


def require_reader_of_lists(model: Classifier, table: str) -> None:
    """Refuses a log once, in place of each of its rows, if the model reads only single texts and pairs."""
    if not model.task.reads_lists:
        raise InputError(
            f"The inputs in {table} are lists of documents or messages, which a {model.task.model_kind} does "
            "not read. Use a language model, or name one text of each row with --text-column, which may be a "
            "path such as messages.0.content."
        )


def with_verdicts(settings: Sequence[Settings], model: Classifier, outputs: Sequence[Path]) -> list[Settings]:
    """Asks for verdicts if there is a page, on which a reader can choose a sentence of the answer."""
    if settings[0].by_sentence and not model.traits.writes:
        raise InputError(
            f"--by-sentence is for a generated answer, and a {model.task.model_kind} writes none. Drop it."
        )
    is_page = any(output.suffix.lower() == ".html" for output in outputs)
    return [replace(each, by_sentence=each.by_sentence or is_page) for each in settings]


def notes_on_answer(row: Example | BadRow, model: Classifier) -> list[str]:
    """Says so if the model is to write an answer to a conversation, although that has logged ones."""
    if isinstance(row, BadRow) or row.answer is not None or not model.traits.writes:
        return []
    if not any(segment.role == "assistant" for segment in row.segments):
        return []
    return [
        f"The conversation with the id {str(row.id)!r} does not end with an answer, so the model writes one. "
        "To explain a logged answer, pass --turn."
    ]


def blocks_left(
    rows: Iterable[Example | BadRow], explainers: Sequence[Explainer], done: int
) -> Iterator[tuple[Block, int]]:
    """Yields each block that reaches past the first `done` rows, with the number of its rows that are done.

    A block that was partly written runs whole again, so that the scores equal those of an unbroken run.
    """
    size = _CHARACTERS_FOR_FEW if 0 < sum(e.passes for e in explainers) <= 16 else _CHARACTERS_FOR_MANY
    size = _CHARACTERS_FOR_ONE_PASS if all(e.is_cheap for e in explainers) else size
    for block in cut(rows, lambda row: characters(row.texts if isinstance(row, Example) else ()), size):
        if done < len(block):
            yield block, max(done, 0)
        done -= len(block)


def explain_block(explainers: Sequence[Explainer], block: Block, done: int) -> list[ExplainedRow]:
    """Explains the whole block, and returns the rows after its first `done`."""
    examples = [row for row in block if isinstance(row, Example)]
    caches = caches_for(explainers, len(examples))
    outcomes = zip(*(list(explainer.each_label(examples, caches)) for explainer in explainers), strict=True)
    return [
        ExplainedRow([Explanation(id=row.id, error=row.error)])
        if isinstance(row, BadRow)
        else _joined(row, next(outcomes), explainers)
        for row in block
    ][done:]


def until_an_outage(blocks: Iterable[list[ExplainedRow]]) -> Iterator[list[ExplainedRow]]:
    """Yields the blocks, but holds back the rows on which a user's function has failed until another works.

    If it fails on many rows in a row, the run stops, and tries those rows again when it resumes.
    """
    held: list[ExplainedRow] = []
    for block in blocks:
        rows = held + block
        if (first := next((at for at, row in enumerate(rows) if row.in_outage), None)) is not None:
            yield rows[:first]
            raise InputError(
                f"{rows[first].failed_call} The run stopped at id {str(rows[first].explanations[0].id)!r}. "
                "With --output, the same command resumes there."
            )
        if done := max((index + 1 for index, row in enumerate(rows) if not row.failed_call), default=0):
            yield rows[:done]
        if len(held := rows[done:]) >= MOST_FAILED_CALLS:
            raise InputError(
                f"{held[0].failed_call} It failed on {len(held)} rows in a row, so the run stopped at id "
                f"{str(held[0].explanations[0].id)!r}. With --output, the same command resumes there."
            )
    if held:
        yield held


def with_row(explanation: Explanation, row: Example | BadRow) -> Explanation:
    """Gives an explanation its row's id and, unless it is an error, the row's true label and other cells."""
    extra = dict(explanation.extra)
    if isinstance(row, Example) and explanation.error is None:
        if row.is_labelled:
            extra["label"] = row.labels[0] if len(row.labels) == 1 else list(row.labels)
        if row.columns:
            extra["columns"] = dict(row.columns)
    return replace(explanation, id=row.id, extra=extra)


def _joined(
    row: Example, outcomes: Sequence[list[Explanation] | InputError], explainers: Sequence[Explainer]
) -> ExplainedRow:
    """Joins the methods' results for one row. If all failed with the same error, it is given only once."""
    errors = {e.spec: o for e, o in zip(explainers, outcomes, strict=True) if isinstance(o, InputError)}
    found = [each for outcome in outcomes if not isinstance(outcome, InputError) for each in outcome]
    is_one = not found and len(set(map(str, errors.values()))) == 1
    messages = {str(error) if is_one else f"{spec}: {error}": error for spec, error in errors.items()}
    return ExplainedRow(
        [with_row(each, row) for each in by_target(found) + [Explanation(error=each) for each in messages]],
        next((message for message, error in messages.items() if isinstance(error, CallError)), None),
        any(isinstance(error, OutageError) for error in errors.values()),
    )


def by_target(explanations: Sequence[Explanation]) -> list[Explanation]:
    """Groups explanations by focus and target, so that a picture can set the methods side by side."""
    subjects = [(explanation.focus, explanation.target) for explanation in explanations]
    return sorted(explanations, key=lambda each: subjects.index((each.focus, each.target)))
