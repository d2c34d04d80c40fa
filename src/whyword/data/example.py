"""Defines `Example`, a text with its annotations, and `Dataset`, a collection of examples."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from whyword.data.json_values import json_value
from whyword.data.keywords.stems import Keywords
from whyword.errors import InputError
from whyword.text.units import Span


@dataclass(frozen=True)
class Example:
    """A text to compare methods on. A span is (segment, start, end), in code points; segment 1 is the pair.

    Attributes:
        answer: The answer to explain, for a model that answers. By default the model's own.
        focus: A word, a phrase or a (start, end) span: of the text for a tag, or of a generated answer.
        labels: The true labels, by name. Empty where they are not known.
        rationale: The spans that people marked as the reason for the label.
        words: The data set's own words, sorted and not overlapping. They are scored in place of whyword's.
        word_values: For each of `words`, how strongly it supports the label.
        planted: The spans of a planted shortcut.
        columns: The other cells of the example's row, by column, as values that JSON can hold. Two examples
            are equal whatever these are.
        keywords: Each label's keywords. The readers of data sets set this.
        written_labels: The labels as a table has them, if reading may split them or changed their spelling.
        label_columns: The columns of a table that the labels were read from. Empty for a row whose labels
            are withheld, such as a rejected annotation.
    """

    text: str
    _: KW_ONLY
    text_pair: str | None = None
    answer: str | None = None
    focus: str | tuple[int, int] | None = None
    id: str | int | None = None
    labels: Sequence[str] = ()
    rationale: Sequence[tuple[int, int, int]] = ()
    words: Sequence[tuple[int, int, int]] = ()
    word_values: Sequence[float] = ()
    planted: Sequence[tuple[int, int, int]] = ()
    columns: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    keywords: Keywords | None = field(default=None, repr=False)
    written_labels: Sequence[str] = field(default=(), repr=False, compare=False)
    label_columns: Sequence[str] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        labels = [self.labels] if isinstance(self.labels, str | int) else self.labels
        object.__setattr__(self, "labels", tuple(map(str, labels)))
        object.__setattr__(self, "word_values", tuple(map(float, self.word_values)))
        if not isinstance(self.columns, Mapping):
            raise InputError(f"An example's columns are {self.columns!r:.60}. Give a dictionary of cells.")
        object.__setattr__(self, "columns", {str(n): json_value(cell) for n, cell in self.columns.items()})
        for name in ("rationale", "words", "planted"):
            object.__setattr__(self, name, tuple(self._as_span(span, name) for span in getattr(self, name)))
        if any((a[0], a[2]) > (b[0], b[1]) for a, b in zip(self.words, self.words[1:], strict=False)):
            raise InputError("An example's words overlap or are out of order. Sort them.")
        if self.word_values and len(self.word_values) != len(self.words):
            raise InputError(
                f"An example has {len(self.word_values)} word_values for {len(self.words)} words. "
                "Give one for each."
            )

    @property
    def is_labelled(self) -> bool:
        """Whether the true labels are known. With a column for each label, a row of zeros has none."""
        return bool(self.labels) or len(self.label_columns) > 1

    def as_written(self) -> Self:
        """Returns the example with its labels as its table has them."""
        return replace(self, labels=self.written_labels or self.labels, written_labels=())

    def _as_span(self, span: Sequence[int], name: str) -> Span:
        try:
            segment, start, end = span
            text = {0: self.text, 1: self.text_pair}[segment]
            if text is not None and 0 <= start < end and text[end - 1 : end]:
                return Span(int(segment), int(start), int(end))
        except (KeyError, TypeError, ValueError):
            pass
        raise InputError(
            f"The span {span!r:.60} in {name} is no part of the text. "
            "Give (segment, start, end), counted in code points."
        )


def as_example(item: Any) -> Example:
    """Makes an Example of a text or a (text, text_pair) tuple. Their types are checked when it is encoded."""
    if isinstance(item, Example):
        return item
    text, pair = item if isinstance(item, tuple | list) and len(item) == 2 else (item, None)
    return Example(text, text_pair=pair)


@dataclass(frozen=True)
class Dataset:
    """The examples that a reader found, and what it has to tell the user."""

    examples: Sequence[Example]
    name: str  # as a report shows it
    multi_label: bool = False
    skipped: Mapping[str, int] = field(default_factory=dict)  # the number of examples left out, by reason
    failures: Sequence[str] = ()  # a message for each row that could not be read
    notes: Sequence[str] = ()
