"""An explanation, and its JSON record (format 1)."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from types import NoneType
from typing import Any, Self

from whyword.errors import InputError

FORMAT = 1
_NUMBER = (int, float)
_REQUIRED = object()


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


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """One text, explained by one method for one target label.

    A text that failed among many has only `id` and `error`. `extra` holds the keys of a record that
    format 1 does not define, so that reading and writing it loses nothing.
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

    def to_dict(self) -> dict[str, Any]:
        """The JSON record."""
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
        rest = dict(checked(record, "record", Mapping))
        if (version := _take(rest, "format", int)) != FORMAT:
            raise InputError(f"The record has format {version}, and this whyword reads {FORMAT}. Upgrade it.")
        id_ = _take(rest, "id", (str, int, NoneType), None)
        if (error := _take(rest, "error", (str, NoneType), None)) is not None:
            return cls(id=id_, error=error, extra=rest)
        texts = _take(rest, "text", str), _take(rest, "text_pair", (str, NoneType), None)
        return cls(
            id=id_,
            text=texts[0],
            text_pair=texts[1],
            model=_take(rest, "model", str, ""),
            method=_take(rest, "method", str),
            seed=_take(rest, "seed", (int, NoneType), None),
            target=_take(rest, "target", str),
            probabilities={
                label: checked(value, "probabilities", _NUMBER)
                for label, value in _take(rest, "probabilities", Mapping, {}).items()
            },
            units=tuple(_read_unit(unit, texts) for unit in _take(rest, "units", list)),
            completeness_gap=_take(rest, "completeness_gap", (*_NUMBER, NoneType), None),
            cost=_read_cost(_take(rest, "cost", Mapping, {})),
            warnings=tuple(checked(line, "warnings", str) for line in _take(rest, "warnings", list, [])),
            extra=rest,
        )

    def __str__(self) -> str:
        from whyword.render.explanation.terminal import as_text

        return as_text([self])

    def _repr_html_(self) -> str:
        from whyword.render.explanation.page import fragment

        return fragment(self)


def checked(value: Any, key: str, types: Any) -> Any:
    infinite = isinstance(value, float) and not math.isfinite(value)
    if infinite or isinstance(value, bool) or not isinstance(value, types):
        raise InputError(f"Not a format {FORMAT} record: {key!r} cannot hold {value!r:.60}. Correct it.")
    return value


def _take(record: dict[str, Any], key: str, types: Any, default: Any = _REQUIRED) -> Any:
    if key not in record and default is _REQUIRED:
        raise InputError(f"Not a format {FORMAT} record: the key {key!r} is missing. Add it.")
    return checked(record.pop(key, default), key, types)


def _refuse_leftovers(rest: Mapping[str, Any], where: str) -> None:
    if rest:
        raise InputError(
            f"Not a format {FORMAT} record: {where!r} has the unknown key {next(iter(rest))!r}. "
            "Keep keys of your own at the top of the record."
        )


def _read_unit(record: Any, texts: tuple[str, str | None]) -> Unit:
    rest = dict(checked(record, "units", Mapping))
    unit = Unit(
        text=_take(rest, "text", str),
        segment=_take(rest, "segment", int, 0),
        start=_take(rest, "start", int),
        end=_take(rest, "end", int),
        score=_take(rest, "score", (*_NUMBER, NoneType)),
    )
    _refuse_leftovers(rest, "units")
    text = texts[unit.segment] if unit.segment in (0, 1) else None
    if (
        text is None
        or not 0 <= unit.start <= unit.end <= len(text)
        or text[unit.start : unit.end] != unit.text
    ):
        raise InputError(
            f"The unit {unit.text!r:.60} is not the slice [{unit.start}:{unit.end}] of segment "
            f"{unit.segment}. Count offsets in code points."
        )
    return unit


def _read_cost(record: Mapping[str, Any]) -> Cost:
    rest = dict(record)
    cost = Cost(
        _take(rest, "forward", int, 0), _take(rest, "backward", int, 0), _take(rest, "seconds", _NUMBER, 0.0)
    )
    _refuse_leftovers(rest, "cost")
    return cost
