"""The types of the keys that only some explanations have."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from whyword.records.schemas import Constraint, Whole

# The bounds leave room to add and subtract these numbers.
_Finite = Annotated[float, Constraint(strict=True, gt=-1e300, lt=1e300)]
_OR_ABSENT = Constraint(on_error="omit")


@dataclass(frozen=True)
class Sentence:
    """The slice `focus` of a generated answer: a sentence, or the value of a tool call's `argument`.

    Attributes:
        score: Its log-probability. None where a served model gives none.
        scores: A score for each unit.
        sources: Positions in the units, strongest first. Deleting them together really lowers it.
        effect: How far its log-probability falls then.
        support: From 0 to 1, how much it rests on the context.
        verdict: Whether it has sources. This and `support` are None in a record from before verdicts.
    """

    focus: tuple[Whole, Whole]
    score: _Finite | None
    scores: list[_Finite | None]
    sources: tuple[Whole, ...] = ()
    support: Annotated[float, Constraint(ge=0, le=1)] | None = None
    verdict: Literal["sourced", "unsourced"] | None = None
    effect: _Finite | None = None
    argument: str | None = None


@dataclass(frozen=True)
class Trace:
    """The output, and the sum of its absolute gradients, at even steps from the baseline to the text."""

    output: list[_Finite]
    gradient: list[Annotated[_Finite, Constraint(ge=0)]]


@dataclass(frozen=True)
class Conflict:
    """Units that the gates proposed as leaders with this `sign`, but whose deletions do not bear that out.

    If deleting them together with the `partners` does, `effect` is the effect of that deletion.
    """

    units: Annotated[list[Whole], Constraint(min_length=1)]
    sign: Literal[1, -1]
    partners: tuple[Whole, ...] = ()
    effect: _Finite | None = None


@dataclass(frozen=True)
class Deletions:
    """`output` is the explained number for the whole text, from which each unit's effect is measured."""

    output: _Finite
    conflicts: list[Conflict]


class _ScoredPair(TypedDict):
    units: tuple[Whole, Whole]
    score: _Finite


class _StoredSegment(TypedDict):
    name: str
    role: str
    text: str


class OptionalKeys(TypedDict, total=False):
    """A user's own key may have one of these names, so a value of another type counts as absent."""

    task: Annotated[str, _OR_ABSENT]
    segments: Annotated[list[_StoredSegment], _OR_ABSENT]
    stand_in: Annotated[str, _OR_ABSENT]
    answer: Annotated[str, _OR_ABSENT]
    focus: Annotated[tuple[Whole, Whole], _OR_ABSENT]
    score: Annotated[_Finite, _OR_ABSENT]
    similarity: Any
    against: Annotated[str, _OR_ABSENT]
    interactions: Annotated[list[_ScoredPair], _OR_ABSENT]
    sentences: Annotated[list[Sentence], _OR_ABSENT]
    deletions: Annotated[Deletions, _OR_ABSENT]
    trace: Annotated[Trace, _OR_ABSENT]
    label: Annotated[str | tuple[str, ...], _OR_ABSENT]
    columns: Annotated[dict[Any, Any], _OR_ABSENT]
