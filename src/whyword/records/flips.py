"""The edits that change a prediction, and their JSON record (format 1)."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple, Self, overload

from whyword.defaults import FORMAT
from whyword.errors import InputError
from whyword.records.display import Displayed

MAX_CALLS = 100  # the default budget of a search
TOP = 5  # the default number of flips in a result


class Edit(NamedTuple):
    """Replaces the word at `[start:end]` of the original text (segment 0) or its pair (1). "" deletes it."""

    segment: int
    start: int
    end: int
    replacement: str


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

    text: str
    text_pair: str | None
    label: str
    probability: float
    labels: tuple[str, ...] | None
    edits: tuple[Edit, ...]
    shortest: bool


@dataclass(frozen=True, kw_only=True)
class Search:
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

    calls: int
    max_calls: int
    guide: str | None
    guide_calls: int
    words: int
    replacements: int
    fill_model: str | None
    fill_calls: int
    complete: int
    exhausted: bool
    largest: int
    unchecked: int | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Flips(Displayed, Sequence[Flip]):
    """The result of `flip`: a sequence of flips, fewest edits first. It is empty if none was found.

    Attributes:
        text: The original text. `text_pair`, `label`, `probability` and `labels` are the original's too.
        focus: The (start, end) in the text of the tagged word or the extracted answer, which is not edited.
        target: The label to reach, or None if any change counts.
        extra: Keys that format 1 does not define, so that reading and writing a record loses nothing.
    """

    model: str
    task: str
    text: str
    text_pair: str | None
    focus: tuple[int, int] | None
    label: str
    probability: float
    labels: tuple[str, ...] | None
    target: str | None
    flips: tuple[Flip, ...]
    search: Search
    warnings: tuple[str, ...]
    extra: dict[str, Any] = field(default_factory=dict)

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

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON record."""
        keys = "segment", "start", "end", "with"
        flips = [
            _with_lists(asdict(flip)) | {"edits": [dict(zip(keys, e, strict=True)) for e in flip.edits]}
            for flip in self.flips
        ]
        own = _with_lists({f.name: getattr(self, f.name) for f in fields(self) if f.name != "extra"})
        own |= {"flips": flips, "search": asdict(self.search)}
        return {"format": FORMAT, **own, **copy.deepcopy(self.extra)}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Reads a JSON record back. Raises InputError, naming the key, if it is not a valid one."""
        from whyword.records.schemas import FlipsSchema, checked

        valid = checked(FlipsSchema, record)
        extra = copy.deepcopy(valid.model_extra or {})
        own = valid.model_dump(exclude={"format", *extra})
        flips = [Flip(**_with_tuples(f | {"edits": [Edit(**e) for e in f["edits"]]})) for f in own["flips"]]
        focus = [Edit(0, *valid.focus, "")] if valid.focus else []
        for edits in [(), *(flip.edits for flip in flips)]:
            _check_places([*focus, *edits], (valid.text, valid.text_pair or ""))
        return cls(**_with_tuples(own | {"flips": flips, "search": Search(**own["search"])}), extra=extra)


def _check_places(edits: Sequence[Edit], texts: tuple[str, str]) -> None:
    reached = [0, 0]
    for segment, start, end, _ in sorted(edits):
        if segment not in (0, 1) or not reached[segment] <= start < end <= len(texts[segment]):
            raise InputError(
                f"Not a format {FORMAT} record: the edit or focus at {start}:{end} lies outside its text, or "
                "overlaps another. Correct it."
            )
        reached[segment] = end


def _with_lists(values: dict[str, Any]) -> dict[str, Any]:
    return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
