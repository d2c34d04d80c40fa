"""Defines `Example`, a text with its annotations, and `Dataset`, a collection of examples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from whyword.data.conversations import read_list, require_no_tools_or_turn
from whyword.data.json_values import json_value
from whyword.data.keywords.stems import Keywords
from whyword.errors import InputError
from whyword.text.segments import Segment, Texts, input_keys, is_list, segments_of, with_texts
from whyword.text.units import Span

_Spans = Sequence[tuple[int, int, int]]


@dataclass(frozen=True, init=False)
class Example:
    """An input with its annotations. A span is (segment, start, end), in code points.

    For a language model, `text` may be a list of documents or of messages. `tools` and `turn` go with
    messages, as in `explain`.

    Attributes:
        segments: The input's named texts: `text` and `text_pair`, or else those of the list.
        answer: The answer to explain, for a model that answers. By default the model's own.
        reply: The message that the answer comes from, which may hold tool calls.
        focus: A word, a phrase or a (start, end) span: of the text for a tag, or of a generated answer.
        labels: The true labels, by name. Empty where they are not known.
        rationale: The spans that people marked as the reason for the label.
        words: The data set's own words, sorted and not overlapping. They are scored in place of whyword's.
        word_values: For each of `words`, how strongly it supports the label.
        planted: The spans of a planted shortcut.
        query_segment: The segment that people did not mark, and which the rationale metrics therefore skip.
        answer_span: The (start, end) of the answer in the first segment, where its words may occur again.
        columns: The other cells of the example's row, by column, as values that JSON can hold. Two examples
            are equal whatever these are.
        keywords: Each label's keywords. The readers of data sets set this.
        written_labels: The labels as a table has them, if reading may split them or changed their spelling.
        label_columns: The columns of a table that the labels were read from. Empty for a row whose labels
            are withheld, such as a rejected annotation.
    """

    segments: tuple[Segment, ...]
    answer: str | None
    reply: Segment | None = field(repr=False)
    focus: str | tuple[int, int] | None
    id: str | int | None
    labels: Sequence[str]
    rationale: _Spans
    words: _Spans
    word_values: Sequence[float]
    planted: _Spans
    query_segment: int | None = field(repr=False)
    answer_span: tuple[int, int] | None = field(repr=False)
    columns: Mapping[str, Any] = field(repr=False, compare=False)
    keywords: Keywords | None = field(repr=False)
    written_labels: Sequence[str] = field(repr=False, compare=False)
    label_columns: Sequence[str] = field(repr=False, compare=False)

    def __init__(
        self,
        text: str | Sequence[str] | Sequence[Mapping[str, Any]] | None = None,
        *,
        text_pair: str | None = None,
        tools: Sequence[Mapping[str, Any]] | None = None,
        turn: int | None = None,
        segments: Sequence[Segment] = (),
        answer: str | None = None,
        reply: Segment | None = None,
        focus: str | tuple[int, int] | None = None,
        id: str | int | None = None,
        labels: Sequence[str] = (),
        rationale: _Spans = (),
        words: _Spans = (),
        word_values: Sequence[float] = (),
        planted: _Spans = (),
        query_segment: int | None = None,
        answer_span: tuple[int, int] | None = None,
        columns: Mapping[str, Any] = {},
        keywords: Keywords | None = None,
        written_labels: Sequence[str] = (),
        label_columns: Sequence[str] = (),
    ) -> None:
        if not isinstance(columns, Mapping):
            raise InputError(f"An example's columns are {columns!r:.60}. Give a dictionary of cells.")
        if isinstance(text, list):
            segments, reply = read_list(text, text_pair, tools, turn)
            if reply and answer is not None:
                raise InputError(f"The answer is {reply.name} already. Drop that message, or answer.")
            answer = reply.text if reply else answer
        else:
            require_no_tools_or_turn(tools, turn)
            if not segments or text is not None or text_pair is not None:
                segments = _with_new_texts(segments, text, text_pair)
        values = vars(self)  # the fields are frozen
        values.update(segments=tuple(segments), answer=answer, focus=focus, id=id, keywords=keywords)
        values.update(
            reply=reply if reply and reply.text == answer else None,
            labels=tuple(map(str, [labels] if isinstance(labels, str | int) else labels)),
            rationale=tuple(self._as_span(span, "rationale") for span in rationale),
            words=tuple(self._as_span(span, "words") for span in words),
            word_values=tuple(map(float, word_values)),
            planted=tuple(self._as_span(span, "planted") for span in planted),
            query_segment=query_segment,
            answer_span=answer_span,
            columns={str(name): json_value(cell) for name, cell in columns.items()},
            written_labels=written_labels,
            label_columns=label_columns,
        )
        if any((a[0], a[2]) > (b[0], b[1]) for a, b in zip(self.words, self.words[1:], strict=False)):
            raise InputError("An example's words overlap or are out of order. Sort them.")
        if self.word_values and len(self.word_values) != len(self.words):
            raise InputError(
                f"An example has {len(self.word_values)} word_values for {len(self.words)} words. "
                "Give one for each."
            )

    @classmethod
    def of(cls, texts: Sequence[str], **annotations: Any) -> Self:
        """Returns an example with a segment for each text."""
        return cls(segments=segments_of(texts), **annotations)

    def with_texts(self, texts: Sequence[str]) -> Self:
        """Returns the example with an edited text for each segment, and without its marked spans."""
        unmarked: dict[str, Any] = dict.fromkeys(["rationale", "words", "word_values", "planted"], ())
        return replace(self, segments=with_texts(self.segments, texts), **unmarked)

    @property
    def is_list(self) -> bool:
        """Whether the input is a list of documents or of messages."""
        return is_list(self.segments)

    @property
    def texts(self) -> Texts:
        return tuple(segment.text for segment in self.segments)

    @property
    def text(self) -> str:
        """The first text. It is empty for a list, as in a record."""
        return "" if self.is_list else self.segments[0].text

    @property
    def text_pair(self) -> str | None:
        second: str | None = input_keys(self.segments)["text_pair"]
        return second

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
            if segment >= 0 and 0 <= start < end and self.segments[segment].text[end - 1 : end]:
                return Span(int(segment), int(start), int(end))
        except (IndexError, TypeError, ValueError):
            pass
        raise InputError(
            f"The span {span!r:.60} in {name} is no part of the text. "
            "Give (segment, start, end), counted in code points."
        )


def _with_new_texts(old: Sequence[Segment], text: Any, text_pair: str | None) -> tuple[Segment, ...]:
    """`dataclasses.replace` passes the old segments beside a new text."""
    if old and is_list(old):
        raise InputError("The example holds a list, so it has no text to replace. Make a new Example.")
    first, second, *others = [*(segment.text for segment in old), None, None]
    return segments_of([first if text is None else text, second if text_pair is None else text_pair, *others])


def as_example(item: Any, reads_lists: bool = False) -> Example:
    """Makes an Example of a text, a list or a (text, text_pair) tuple. A text is checked when it is encoded.

    A list of two strings is a pair too, unless the model `reads_lists`.
    """
    if isinstance(item, Example):
        return item
    is_two = isinstance(item, tuple | list) and len(item) == 2
    if is_two and (isinstance(item, tuple) or not (reads_lists or isinstance(item[0], Mapping))):
        return Example(item[0], text_pair=item[1])
    return Example(item)


@dataclass
class Dataset:
    """The examples that a reader found, and what it has to tell the user. A reader fills it as it goes."""

    examples: list[Example]
    name: str  # as a report shows it
    skipped: Counter[str] = field(default_factory=Counter)  # the number of examples left out, by reason
    failures: list[str] = field(default_factory=list)  # a message for each row that could not be read
    notes: list[str] = field(default_factory=list)
