"""An explanation, and its JSON record (format 1)."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from whyword.defaults import FORMAT
from whyword.errors import InputError
from whyword.records.display import Displayed
from whyword.text.segments import Texts, texts_in
from whyword.traits import CLASSIFICATION, TASKS, Traits


@dataclass(frozen=True)
class Unit:
    """A word, token or sentence: the slice `[start:end]` of the text (segment 0) or of its pair (1).

    A positive score supports the target. The score is None where the model never saw the unit.
    """

    text: str
    segment: int
    start: int
    end: int
    score: float | None


@dataclass(frozen=True)
class Cost:
    """The rows that the method sent forward and backward through the model, and its share of the time."""

    forward: int = 0
    backward: int = 0
    seconds: float = 0.0


class Interaction(NamedTuple):
    """A pair of units, by their positions in `Explanation.units`, the earlier one first.

    A positive score means that the two support the target more together than they do apart.
    """

    units: tuple[int, int]
    score: float


@dataclass(frozen=True, kw_only=True)
class Explanation(Displayed):
    """One text, explained by one method for one target label.

    A text that failed among many has only `id` and `error`. `extra` holds every other key of a record, so
    that reading and writing it loses nothing. `task`, `answer`, `focus`, `against`, `interactions`, `label`
    and `columns` read optional keys from it. A user's own key may have the same name, so they ignore a value
    that whyword could not have written.
    """

    id: str | int | None = None
    text: str = ""
    text_pair: str | None = None
    model: str = ""
    method: str = ""
    seed: int | None = None
    target: str = ""
    probabilities: Mapping[str, float] = field(default_factory=dict)
    units: tuple[Unit, ...] = ()
    completeness_gap: float | None = None
    cost: Cost = Cost()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def task(self) -> str:
        """The model's task, by its Hugging Face name."""
        task = self.extra.get("task")
        return str(task) if task in list(TASKS) else CLASSIFICATION.name

    @property
    def traits(self) -> Traits:
        return TASKS[self.task]

    @property
    def texts(self) -> Texts:
        """The text of each segment, in the order of `Unit.segment`."""
        return texts_in(vars(self))

    @property
    def answer(self) -> str | None:
        """The answer that is explained, for a model that answers."""
        answer = self.extra.get("answer")
        return answer if self.traits.answers and isinstance(answer, str) else None

    @property
    def focus(self) -> tuple[int, int] | None:
        """The (start, end) of what is explained: in a generated answer, or else in the text."""
        within = self.answer if self.traits.writes else self.text
        match self.extra.get("focus"):
            case [int(start), int(end)] if self.traits is not CLASSIFICATION and 0 <= start < end <= len(
                within or ""
            ):
                return start, end
        return None

    @property
    def against(self) -> str | None:
        """The other label of a contrast, whose scores say why the target rather than this one."""
        against = self.extra.get("against")
        is_label = isinstance(against, str) and against in self.probabilities
        return against if is_label and against != self.target else None

    @property
    def interactions(self) -> tuple[Interaction, ...]:
        """The pairs of units that matter most together, strongest first, if they were asked for."""
        entries, found = self.extra.get("interactions"), []
        for entry in entries if isinstance(entries, list | tuple) else ():
            match entry:
                case {"units": [i, j], "score": score} if (
                    type(i) is type(j) is int and 0 <= i < j < len(self.units) and is_number(score)
                ):
                    found.append(Interaction((i, j), float(score)))
                case _:
                    return ()
        return tuple(sorted(found, key=lambda each: -abs(each.score)))

    @property
    def label(self) -> str | tuple[str, ...] | None:
        """The text's true label, as its table or `Example` has it. Several labels are a tuple."""
        label = self.extra.get("label")
        if isinstance(label, list) and label and all(isinstance(each, str) for each in label):
            return tuple(label)
        return label if isinstance(label, str) else None

    @property
    def columns(self) -> Mapping[str, Any]:
        """The other cells of the text's row, by column."""
        columns = self.extra.get("columns")
        return columns if isinstance(columns, Mapping) else {}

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
        if self.error is not None:
            return {"format": FORMAT, "id": self.id, "error": self.error, **self.extra}
        return {
            "format": FORMAT,
            "id": self.id,
            "text": self.text,
            "text_pair": self.text_pair,
            "model": self.model,
            "method": self.method,
            "seed": self.seed,
            "target": self.target,
            "probabilities": dict(self.probabilities),
            "units": [asdict(unit) for unit in self.units],
            "completeness_gap": self.completeness_gap,
            "cost": asdict(self.cost),
            "warnings": list(self.warnings),
            **self.extra,
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Reads a JSON record back. Raises InputError, naming the key, if it is not a valid one."""
        from whyword.records.schemas import ExplanationSchema, FailureSchema, checked

        if (failure := checked(FailureSchema, record)).error is not None:
            return cls(id=failure.id, error=failure.error, extra=failure.model_extra or {})
        valid = checked(ExplanationSchema, record)
        values = {name: value for name, value in vars(valid).items() if name != "format"}
        units = tuple(Unit(**vars(unit)) for unit in valid.units)
        for unit in units:
            _require_slice(unit, {0: valid.text, 1: valid.text_pair}.get(unit.segment))
        values |= {"units": units, "cost": Cost(**vars(valid.cost)), "warnings": tuple(valid.warnings)}
        return cls(**values, extra=valid.model_extra or {})


def is_number(value: object) -> bool:
    """Returns whether a stored value is a finite number."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _require_slice(unit: Unit, text: str | None) -> None:
    inside = text is not None and 0 <= unit.start <= unit.end <= len(text)
    if not inside or (text or "")[unit.start : unit.end] != unit.text:
        raise InputError(
            f"The unit {unit.text!r:.60} is not the slice [{unit.start}:{unit.end}] of segment "
            f"{unit.segment}. Count offsets in code points."
        )
