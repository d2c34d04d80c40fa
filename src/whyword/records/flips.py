"""The edits that change a prediction, and their JSON record (format 1)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, overload

from whyword.records.record import Record
from whyword.records.schemas import CLOSED, Constraint, Flag, Number, Whole, invalid
from whyword.text.segments import Texts, texts_in
from whyword.traits import CLASSIFICATION, TASKS, Traits

MAX_CALLS = 100  # the default budget of a search
TOP = 5  # the default number of flips in a result


class Edit(NamedTuple):
    """Replaces the word at `[start:end]` of one segment's original text. "" deletes it."""

    segment: Whole
    start: Whole
    end: Whole
    replacement: str

    def to_dict(self) -> dict[str, Any]:
        return {_key_of(name): value for name, value in self._asdict().items()}


def _key_of(attribute: str) -> str:
    """Returns an attribute's name in the record. "with" cannot be a name in Python."""
    return "with" if attribute == "replacement" else attribute


@dataclass(frozen=True, kw_only=True)
class Flip:
    """An edited text that gets another prediction, which it loses if any one of its edits is undone.

    Attributes:
        text: The edited text, exactly as the model was given it. So is `text_pair`.
        label: The new label or answer. For a multi-label model, a label that came or went.
        probability: That label's probability for the edited text.
        labels: For a multi-label model, all labels that the edited text gets. Otherwise None.
        shortest: Whether every smaller set of edits was tried, which proves that no flip is shorter.
    """

    __pydantic_config__ = CLOSED | {"alias_generator": _key_of}

    text: str
    text_pair: str | None
    label: str
    probability: Number
    labels: tuple[str, ...] | None
    edits: Annotated[tuple[Edit, ...], Constraint(min_length=1)]
    shortest: Flag


@dataclass(frozen=True, kw_only=True)
class FlipSearch:
    """How far the search looked, and what it cost.

    Attributes:
        calls: The model's calls, with the one for the original text and the `guide_calls`.
        guide: What ranked the words beforehand, if anything did.
        words: How many words could be edited.
        replacements: How many replacements the fill model suggested, in `fill_calls` calls of its own.
        complete: Every set of up to this many edits was tried.
        exhausted: Whether every set of any size was tried.
        largest: The most edits that were tried together.
        unchecked: The size of a flip that is left out although it is shorter than all that are listed,
            because the calls ran out before each of its edits was shown to be needed.
    """

    __pydantic_config__ = CLOSED

    calls: Whole
    max_calls: Whole
    guide: str | None
    guide_calls: Whole
    words: Whole
    replacements: Whole
    fill_model: str | None
    fill_calls: Whole
    complete: Whole
    exhausted: Flag
    largest: Whole
    unchecked: Whole | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Flips(Record, Sequence[Flip]):
    """The result of `flip`: a sequence of flips, fewest edits first. It is empty if none was found.

    Attributes:
        text: The original text. `text_pair`, `label`, `probability` and `labels` are the original's too.
        focus: The (start, end) in the text of the tagged word or the extracted answer, which is not edited.
        target: The label to reach, or None if any change counts.
        extra: Keys that format 1 does not define, so that reading and writing a record loses nothing.
    """

    kind = "flips"

    model: str
    task: str
    text: str
    text_pair: str | None
    focus: tuple[Whole, Whole] | None
    label: str
    probability: Number
    labels: tuple[str, ...] | None
    target: str | None
    flips: tuple[Flip, ...]
    search: FlipSearch
    warnings: tuple[str, ...]
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def texts(self) -> Texts:
        """The original text of each segment, in the order of `Edit.segment`."""
        return texts_in(vars(self))

    @property
    def traits(self) -> Traits:
        return TASKS.get(self.task, CLASSIFICATION)

    def __len__(self) -> int:
        return len(self.flips)

    @overload
    def __getitem__(self, index: int) -> Flip: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Flip]: ...
    def __getitem__(self, index: int | slice) -> Flip | Sequence[Flip]:
        return self.flips[index]

    def __repr__(self) -> str:
        return str(self)

    def _check(self) -> None:
        focus = [Edit(0, *self.focus, "")] if self.focus else []
        lengths = dict(enumerate(map(len, self.texts)))
        for edits in [(), *(flip.edits for flip in self.flips)]:
            reached: dict[int, int] = {}
            for segment, start, end, _ in sorted([*focus, *edits]):
                if not reached.get(segment, 0) <= start < end <= lengths.get(segment, 0):
                    raise invalid(
                        f"the edit or focus at {start}:{end} lies outside its text, or overlaps another. "
                        "Correct it."
                    )
                reached[segment] = end
