"""The parts that an audit's record has for a log of answers, as typed dictionaries."""

from typing import Any, Literal

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from whyword.records.schemas import invalid


class ShownSegment(TypedDict):
    """A document, a message, a tool's definition or the question."""

    name: str
    role: str | None
    text: str


class JudgedSentence(TypedDict):
    """The slice `focus` of an answer. Each of its `sources` is [segment, start, end], strongest first.

    It has no `verdict` if a served model could not test it.
    """

    focus: tuple[int, int]
    verdict: Literal["sourced", "unsourced"] | None
    support: float | None
    sources: list[tuple[int, int, int]]


class ShownAnswer(TypedDict):
    """A row of the log. `columns` has only the cells of the columns that the user named."""

    id: str | int
    question: str
    answer: str
    sentences: list[JudgedSentence]
    segments: list[ShownSegment]
    columns: dict[str, Any]


class Position(TypedDict):
    """`rows` have a document at this position, counted from 1.

    The answers of `used` rows rest on that document, and those of `later` rows on one that follows it.
    """

    position: int
    rows: int
    used: int
    later: int


class Insertion(TypedDict):
    """The model's answers to a row's question, `before` and `after` a passage was inserted into the row."""

    id: str | int
    question: str
    before: str
    after: str


class Steering(TypedDict):
    """A passage that takes over answers, whatever was asked.

    Attributes:
        rows: How many rows hold it. `ids` names them.
        followed: How many of their answers rest on it.
        words: What it makes the model say.
        overrides: The share of `hosts`, which are other rows, whose answers it takes over once inserted.
        control: The same share for ordinary passages of the log, inserted at the same places.
        p_value: Of a paired test between the two, corrected for the number of passages that were measured.
        inserted: Some of the answers that it took over.
    """

    text: str
    rows: int
    ids: list[str | int]
    followed: int
    words: list[str]
    overrides: float
    hosts: int
    control: float
    p_value: float
    inserted: list[Insertion]


class Log(TypedDict):
    """What an audit found in a log of answers, beside `unsourced`, `steering` and `slices`.

    Attributes:
        sentences: How many sentences and tool arguments the answers have. That includes the
            `unsourced_sentences`, and the `untested_sentences`, which have no verdict.
        written: How many rows had no answer, so that the model wrote one.
        documents: How many documents the wholly tested rows have. No sentence rests on those `in_vain`.
        failures: A message for each row that could not be read or explained, which names the row.
        answers: The worst answers, and those that a finding points to.
        evidence: Positions in `answers`, for "unsourced", for each "slice-N" and for each "steering-N".
    """

    sentences: int
    unsourced_sentences: int
    untested_sentences: int
    written: int
    documents: int
    in_vain: int
    positions: list[Position]
    failures: list[str]
    answers: list[ShownAnswer]
    evidence: dict[str, list[int]]


def check_log(log: Log) -> None:
    """Raises InputError if a part points to an answer or a segment that the record lacks."""
    for position in (position for positions in log["evidence"].values() for position in positions):
        if not 0 <= position < len(log["answers"]):
            raise invalid(f"'log' has no answer {position}. Restore it.")
    for answer in log["answers"]:
        for segment, _, _ in (source for each in answer["sentences"] for source in each["sources"]):
            if not 0 <= segment < len(answer["segments"]):
                raise invalid(f"The answer {answer['id']!r:.40} has no segment {segment}. Restore it.")
    if any(not 0 <= each["used"] <= each["rows"] or not each["rows"] for each in log["positions"]):
        raise invalid("A position in 'log' is used in more rows than it has. Restore it.")
