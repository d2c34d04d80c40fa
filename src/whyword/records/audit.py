"""An audit, and its JSON record (format 1)."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Self

from whyword.records import audit_parts as parts
from whyword.records import log_parts, prompt_parts
from whyword.records.record import Record
from whyword.records.schemas import invalid


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Record):
    """Where a model fails and what it leans on. The attributes are the JSON record's keys, as plain data.

    An attribute that needs true labels is None without them. Those after `details` belong to some audits
    only. They are None in the others, and absent from their JSON records.

    Attributes:
        method: The method that explained the errors.
        examples: How many rows were audited. `labelled` of them have true labels.
        skipped: How many rows were not audited, by reason.
        left_out: A sentence for each check that could not run, and for what was only sampled.
        findings: The results in plain sentences, worst first.
        accuracy: The share of rows whose labels are all right, with its 95% interval.
        predictions: How many rows the model gives each label.
        confusion: The number of rows by true label, then by prediction.
        errors: Positions in `details` of the rows that the model gets wrong, most confident first.
        shortcuts: The phrases that the model follows against the true labels, strongest first.
        strong_phrases: Other phrases that override predictions, but are not shown to be shortcuts.
        slices: The groups of rows with too many errors, strongest first.
        tried: For "shortcuts", "columns", "length" and "phrase", how many were tested and how many passed.
        suspect_labels: The ids of the rows whose labels may be wrong. `suspects` says more about each.
        details: The rows that the other parts point to, and a sample of the rest.
        row_digests: A short digest of each row of the data, by which `repair` keeps them out of training.
        training: The training rows that do most harm, if the model has gradients.
        instructions: What deleting each sentence or example of the prompts does, the most harmful first.
        prompt: The prompts, and shorter ones without their harmful and idle instructions.
        unsourced: For a log, the ids of the rows that have an unsourced sentence, worst first.
        steering: For a log, the passages that take over answers. None if that could not be tested.
        log: The rest of a log's results.
        extra: Keys that format 1 does not define, so that reading and writing a record loses nothing.
    """

    kind = "audit"
    keeps_values = True

    model: str
    data: str
    method: str
    seed: int
    examples: int
    labelled: int
    labels: list[str]
    multi_label: bool
    skipped: dict[str, int]
    warnings: list[str]
    left_out: list[str]
    findings: list[parts.Finding]
    accuracy: parts.Interval | None
    classes: list[parts.ClassScores] | None
    predictions: dict[str, int]
    confusion: dict[str, dict[str, int]] | None
    calibration: parts.Calibration | None
    errors: list[int] | None
    shortcuts: list[parts.Shortcut] | None
    strong_phrases: list[parts.Phrase]
    slices: list[parts.Slice] | None
    tried: dict[str, parts.Tried]
    brittleness: list[parts.Brittleness]
    suspect_labels: list[str | int] | None
    suspects: list[parts.Suspect] | None
    versus: parts.Versus | None
    details: list[parts.Detail]
    row_digests: list[str] | None = None
    training: parts.TrainingSuspects | None = None
    instructions: list[prompt_parts.Instruction] | None = None
    prompt: prompt_parts.Prompt | None = None
    unsourced: list[str | int] | None = None
    steering: list[log_parts.Steering] | None = None
    log: log_parts.Log | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_answers(cls, **given: Any) -> Self:
        """Returns an audit that judges only a model's answers. What concerns its classes is empty."""
        absent = "accuracy classes confusion calibration errors shortcuts slices suspect_labels suspects"
        lists = "labels warnings left_out findings strong_phrases brittleness details"
        empty: dict[str, Any] = {"labelled": 0, "multi_label": False, "versus": None}
        empty |= {"skipped": {}, "predictions": {}, "tried": {}}
        empty |= dict.fromkeys(absent.split())
        empty |= {name: [] for name in lists.split()}
        return cls(**empty | given)

    @property
    def is_of_answers(self) -> bool:
        return not self.labels

    def to_dict(self) -> dict[str, Any]:
        unused = [each.name for each in fields(self) if each.default is None is getattr(self, each.name)]
        return {key: value for key, value in super().to_dict().items() if key not in unused}

    @property
    def kept_columns(self) -> list[str]:
        """The columns whose cells a page may show. Pages get shared, so only the user can name them."""
        names = self.extra.get("kept_columns")
        return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []

    def __repr__(self) -> str:
        return f"<whyword.Audit of {self.model!r}: {self.examples:,} examples, {len(self.findings)} findings>"

    def _check(self) -> None:
        pointing = [part for name, part in vars(self).items() if name not in ("details", "log", "extra")]
        for position in [*(self.errors or ()), *_positions(pointing)]:
            if not 0 <= position < len(self.details):
                raise invalid(f"'details' has no example {position}. Restore it.")
        if self.log:
            log_parts.check_log(self.log)
        meant = [f["index"] for f in self.findings if f["kind"] in ("instruction", "prompt")]
        meant += offer["deleted"] if self.prompt and (offer := self.prompt["offer"]) else []
        if any(at is not None and not 0 <= at < len(self.instructions or ()) for at in meant):
            raise invalid("'instructions' lacks one that another part points to. Restore it.")


def _positions(part: object) -> Iterator[int]:
    """Yields every position in `details` that a part of the record holds."""
    if isinstance(part, list):
        for each in part:
            yield from _positions(each)
    elif isinstance(part, dict):
        if "example" in part and "confidence" in part:  # a label alone may have the name "example"
            yield part["example"]
        if isinstance(part.get("examples"), list):
            yield from part["examples"]
        yield from _positions(list(part.values()))
