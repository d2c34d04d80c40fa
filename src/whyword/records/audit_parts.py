"""The parts of an audit's record, as typed dictionaries.

A key named `example` or `examples` holds positions in the record's `details`. Beside `examples`, `other_ids`
has the ids of the part's remaining rows, whose texts the record lacks. Every interval is a 95% one.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

NO_LABEL = "(none)"  # in a multi-label confusion matrix, for a label that was only missed or only added

FindingKind = Literal[
    "accuracy", "versus", "shortcut", "strong_phrases", "slice", "confusion", "calibration", "brittleness",
    "suspect_labels", "instruction", "prompt", "unsourced", "steering", "positions",
]  # fmt: skip


class Interval(TypedDict):
    mean: float
    low: float
    high: float


class Members(TypedDict):
    examples: list[int]
    other_ids: NotRequired[list[str | int]]


class Finding(Members):
    """One result in plain sentences. `index` is its place in the list of its kind, such as `shortcuts`.

    The `other_ids` of a shortcut or a slice are in that list.
    """

    kind: FindingKind
    index: int | None
    text: str
    advice: str


class Explained(TypedDict):
    """Why the model gives `target` rather than `against`. Each unit is [segment, start, end, score]."""

    target: str
    against: str | None
    units: list[list[Any]]


class Verdict(TypedDict):
    """A model's labels for a text, and its probability for the least certain of its decisions."""

    predicted: list[str]
    confidence: float
    explanation: NotRequired[Explained]


class TrainingRow(TypedDict):
    id: str | int
    text: str
    text_pair: str | None
    labels: list[str]


class Teacher(TrainingRow):
    """`score` is higher the more directly the row's gradient opposes an error's true label."""

    score: float


class TrainingSuspect(TrainingRow):
    """`harm` is how strongly other rows speak against its label. It is a main teacher of some `errors`."""

    suggested: list[str]
    harm: float
    errors: int


class TrainingSuspects(TypedDict):
    """The most harmful of the training data's usable `rows`, worst first."""

    rows: int
    suspects: list[TrainingSuspect]


class Detail(Verdict):
    """A row of the data. `labels` are the true ones, or None if unknown. `versus` is the second model's."""

    id: str | int
    text: str
    text_pair: str | None
    labels: list[str] | None
    columns: dict[str, Any]
    versus: NotRequired[Verdict]
    taught_by: NotRequired[list[Teacher]]


class Edited(Verdict):
    """A row after an edit, and what the model made of it."""

    example: int
    text: str
    text_pair: str | None


class ClassScores(TypedDict):
    """`rows` counts the examples that truly have the label. A share of no rows is None."""

    label: str
    rows: int
    precision: Interval | None
    recall: Interval | None


class Bin(TypedDict):
    """The decisions whose confidence lies from `start` to `end`."""

    start: float
    end: float
    rows: int
    confidence: float
    accuracy: Interval


class Deferral(TypedDict):
    """Setting aside the `rows` with a confidence under `below` catches `errors`, and leaves `accuracy`."""

    below: float
    rows: int
    errors: int
    accuracy: float


class Calibration(TypedDict):
    """`error` is the expected calibration error. For a multi-label model, each label of a row counts once."""

    error: float
    confidence: float
    accuracy: float
    bins: list[Bin]
    deferral: Deferral | None


class Training(TypedDict):
    """How many training rows hold a phrase, how many of them have its label, and some of those."""

    rows: int
    with_label: int
    shown: list[TrainingRow]


class Phrase(Members):
    """A phrase that pulls the model towards `label`.

    Attributes:
        rows: How many rows hold it.
        follows: The share of those that the model gives the label.
        agrees: The share of those that truly have the label.
        overrides: The share of `hosts` other texts, predicted otherwise, that take the label once the
            phrase is inserted.
        control: The same share for phrases drawn from the data at random.
        versus_overrides: The same share as `overrides`, for the second model.
        inserted: Some of the texts that it overrode.
    """

    text: str
    label: str
    rows: int
    follows: float
    agrees: float | None
    overrides: float
    hosts: int
    control: float
    versus_overrides: float | None
    training: Training | None
    inserted: list[Edited]


class Shortcut(Phrase):
    """Removing the phrase from `removed_from` rows `repairs` some errors, and `breaks` some right answers."""

    removed_from: int
    repairs: int
    breaks: int
    p_value: float
    removed: list[Edited]


class Slice(Members):
    """Rows on which the model errs more often. `others` is its accuracy on all other rows."""

    column: str
    value: str
    rows: int
    accuracy: float
    low: float
    high: float
    others: float
    p_value: float


class Tried(TypedDict):
    """How many candidates of one kind were tested, and how many passed."""

    tested: int
    passed: int


class Brittleness(TypedDict):
    """An edit that fits `applies` rows was tried on `rows` of them, and `changed` some predictions."""

    edit: str
    description: str
    applies: int
    rows: int
    changed: int
    share: Interval | None
    edited: list[Edited]


class Suspect(TypedDict):
    """A row whose true labels may be wrong. The model would give it the `suggested` ones."""

    example: int
    suggested: list[str]
    confidence: float


class Change(Members):
    """A phrase whose rows the second model predicts differently more often than chance explains."""

    text: str
    rows: int
    changed: int
    fixed: int | None
    broke: int | None


class Status(TypedDict):
    """What has become of one of the first model's findings under the second.

    `before` and `after` are the share that the finding is about, under each model, where it has one.
    """

    kind: FindingKind
    text: str
    status: Literal["gone", "weaker", "stays"]
    before: float | None
    after: float | None


class Versus(TypedDict):
    """The second model on the same `rows`. `difference` is its accuracy minus the first model's.

    The rows that it fixed, broke or changed are the `details` whose `versus` differs from their prediction.
    """

    model: str
    rows: int
    changed: int
    accuracy: Interval | None
    difference: Interval | None
    fixed: int | None
    broke: int | None
    p_value: float | None
    phrases: list[Change]
    findings: NotRequired[list[Status]]
