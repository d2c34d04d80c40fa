"""An explanation, and its JSON record (format 1)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

from whyword.defaults import FORMAT
from whyword.errors import InputError
from whyword.records.optional_keys import Deletions, OptionalKeys, Sentence, Trace
from whyword.records.record import Record, content_of, plain_fields
from whyword.records.schemas import CLOSED, Constraint, Number, Whole, checked
from whyword.text.segments import Segment, Texts, is_list, segments_in
from whyword.traits import CLASSIFICATION, TASKS, Traits


@dataclass(frozen=True)
class Unit:
    """A word, token or sentence: the slice `[start:end]` of one segment's text, counted from 0.

    A positive score supports the target. The score is None where the model never saw the unit. `effect`
    is the explained output minus that with the unit really deleted, or None where no deletion was run.
    """

    __pydantic_config__ = CLOSED

    text: str
    segment: Annotated[Whole, Constraint(default=0)]
    start: Whole
    end: Whole
    score: Number | None
    effect: Number | None = None

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "effect" or value is not None}


@dataclass(frozen=True)
class Cost:
    """The rows that the method sent forward and backward through the model, and its share of the time."""

    __pydantic_config__ = CLOSED

    forward: Whole = 0
    backward: Whole = 0
    seconds: Number = 0.0


class Interaction(NamedTuple):
    """A pair of units, by their positions in `Explanation.units`, the earlier one first.

    A positive score means that the two support the target more together than they do apart.
    """

    units: tuple[int, int]
    score: float


@dataclass(frozen=True, kw_only=True)
class Explanation(Record):
    """One text, explained by one method for one target label.

    A text that failed among many has only `id` and `error`. `extra` holds every other key of a record, so
    that reading and writing it loses nothing. The attributes `task` to `columns` give its `OptionalKeys`.
    A user's own key may have the same name, so they ignore a value that does not fit the rest of the record.
    """

    kind = "explanation"
    required_keys = "text", "method", "target", "units"

    id: str | Whole | None = None
    text: str = ""
    text_pair: str | None = None
    model: str = ""
    method: str = ""
    seed: Whole | None = None
    target: str = ""
    probabilities: Mapping[str, Number] = field(default_factory=dict)
    units: tuple[Unit, ...] = ()
    completeness_gap: Number | None = None
    cost: Cost = Cost()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """The input's texts in the order of `Unit.segment`, each with its `name`, `role` and `text`."""
        return segments_in({**vars(self), "segments": None if self.text else self._optional.get("segments")})

    @cached_property
    def texts(self) -> Texts:
        return tuple(segment.text for segment in self.segments)

    @property
    def is_list(self) -> bool:
        """Whether the input is a list of documents or of messages."""
        return is_list(self.segments)

    @property
    def stand_in(self) -> str | None:
        """The local model that proposed the scores for a served one."""
        return self._optional.get("stand_in")

    @cached_property
    def _optional(self) -> OptionalKeys:
        return checked(OptionalKeys, self.extra) if self.extra else {}

    @property
    def task(self) -> str:
        """The model's task, by its Hugging Face name."""
        return self.traits.name

    @property
    def traits(self) -> Traits:
        return TASKS.get(self._optional.get("task", ""), CLASSIFICATION)

    @property
    def answer(self) -> str | None:
        """The answer that is explained, for a model that answers."""
        return self._optional.get("answer") if self.traits.answers else None

    @property
    def focus(self) -> tuple[int, int] | None:
        """The (start, end) of what is explained: in a generated answer, or else in the text."""
        start, end = self._optional.get("focus", (0, 0))
        has_focus = self.traits.answers or self.traits.labels_a_word
        return (start, end) if has_focus and 0 <= start < end <= len(self.text_with_focus) else None

    @property
    def text_with_focus(self) -> str:
        return (self.answer or "") if self.traits.writes else self.text

    @property
    def score(self) -> float | None:
        """An answer's log-probability or a reranker's logit, from which `probabilities` follows."""
        score, traits = self._optional.get("score"), self.traits
        if score is None or list(self.probabilities) != [self.target]:
            return None
        sigmoid = (1 + math.tanh(score / 2)) / 2  # in a form that cannot overflow
        expected = math.exp(min(score, 1)) if traits.answers else sigmoid
        agrees = math.isclose(self.probabilities[self.target], expected, rel_tol=1e-3, abs_tol=1e-6)
        return score if agrees and (traits.answers or traits.score_is_logit) else None

    @property
    def similarity(self) -> str:
        """The measure of similarity, for a model that compares texts."""
        return str(self._optional.get("similarity") or "cosine")

    @property
    def against(self) -> str | None:
        """The other label of a contrast, whose scores say why the target rather than this one."""
        against = self._optional.get("against")
        return against if against in self.probabilities and against != self.target else None

    @property
    def interactions(self) -> tuple[Interaction, ...]:
        """The pairs of units that matter most together, strongest first, if they were asked for."""
        pairs = [Interaction(**each) for each in self._optional.get("interactions", ())]
        fits = all(0 <= first < second < len(self.units) for (first, second), _ in pairs)
        return tuple(sorted(pairs, key=lambda pair: -abs(pair.score))) if fits else ()

    @property
    def sentences(self) -> list[Sentence]:
        """The sentences and tool arguments of a generated answer in order, if each was explained."""
        sentences = self._optional.get("sentences", []) if self.traits.writes else []
        edges = [0, *(edge for each in sentences for edge in each.focus), len(self.answer or "")]
        are_whole = all(s.focus[0] < s.focus[1] and len(s.scores) == len(self.units) for s in sentences)
        are_known = all(0 <= source < len(self.units) for each in sentences for source in each.sources)
        return sentences if are_whole and are_known and edges == sorted(edges) else []

    @cached_property
    def deletions(self) -> Deletions | None:
        """What the deletions of the default method showed, beside each unit's `effect`."""
        if (deletions := self._optional.get("deletions")) is None:
            return None
        named = {unit for each in deletions.conflicts for unit in (*each.units, *each.partners)}
        return deletions if named <= {i for i, u in enumerate(self.units) if u.effect is not None} else None

    @property
    def trace(self) -> Trace | None:
        """The path of Integrated Gradients, if it was asked for."""
        trace = self._optional.get("trace")
        return trace if trace and len(trace.output) == len(trace.gradient) > 1 else None

    @property
    def label(self) -> str | tuple[str, ...] | None:
        """The text's true label, as its table or `Example` has it. Several labels are a tuple."""
        label = self._optional.get("label")
        return None if label == () else label

    @property
    def columns(self) -> Mapping[str, Any]:
        """The other cells of the text's row, by column."""
        return self._optional.get("columns", {})

    @property
    def target_name(self) -> str:
        """The target, or both labels of a contrast."""
        return self.target if self.against is None else f"{self.target} rather than {self.against}"

    def segment_name(self, segment: int) -> str:
        if self.is_list:
            return self.segments[segment].name
        return self.traits.segment_name(segment, len(self.texts))

    def to_shap(self) -> Any:
        """Returns a `shap.Explanation` with a value for each unit, which `shap.plots.text` draws.

        Its base value is 0. A unit that the model never saw gets the value 0, with a warning.

        Raises:
            InputError: shap is not installed, or the text was not explained.
        """
        from whyword.records.exports import to_shap

        return to_shap(self)

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON record."""
        # A run that resumes knows a line by its first two keys.
        head = {"format": FORMAT, "id": self.id, "kind": self.kind}
        if self.error is not None:
            return {**head, "error": self.error, **self.extra}
        return {**head, **plain_fields(self, "error", "extra"), **self.extra}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Reads a JSON record back. Raises InputError, naming the key, if it is not a valid one."""
        if not isinstance(record, Mapping) or record.get("error") is None:
            return super().from_dict(record)
        extra = content_of(record, cls.kind)
        return checked(cls, {"id": extra.pop("id", None), "error": extra.pop("error"), "extra": extra})

    def _check(self) -> None:
        texts = dict(enumerate(self.texts))
        for unit in self.units:
            text = texts.get(unit.segment, "")
            is_inside = unit.segment in texts and 0 <= unit.start <= unit.end <= len(text)
            if not is_inside or text[unit.start : unit.end] != unit.text:
                raise InputError(
                    f"The unit {unit.text!r:.60} is not the slice [{unit.start}:{unit.end}] of segment "
                    f"{unit.segment}. Count offsets in code points."
                )
