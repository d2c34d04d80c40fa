"""The keys and types of format 1, which pydantic checks. It is imported only when a record is read."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import (
    AllowInfNan,
    BaseModel,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationError,
)

from whyword.defaults import FORMAT
from whyword.errors import InputError

Number = StrictInt | Annotated[StrictFloat, AllowInfNan(False)]
Schema = TypeVar("Schema", bound=BaseModel)


class UnitSchema(BaseModel, extra="forbid"):
    text: StrictStr
    segment: StrictInt = 0
    start: StrictInt
    end: StrictInt
    score: Number | None


class CostSchema(BaseModel, extra="forbid"):
    forward: StrictInt = 0
    backward: StrictInt = 0
    seconds: Number = 0.0


class RecordSchema(BaseModel, extra="allow"):
    format: StrictInt


class FailureSchema(RecordSchema):
    id: StrictStr | StrictInt | None = None
    error: StrictStr | None = None


class ExplanationSchema(FailureSchema):
    text: StrictStr
    text_pair: StrictStr | None = None
    model: StrictStr = ""
    method: StrictStr
    seed: StrictInt | None = None
    target: StrictStr
    probabilities: dict[Any, Number] = {}
    units: list[UnitSchema]
    completeness_gap: Number | None = None
    cost: CostSchema = CostSchema()
    warnings: list[StrictStr] = []


class RowSchema(BaseModel, extra="allow"):
    method: StrictStr
    metric: StrictStr
    mean: Number
    low: Number | None = None
    high: Number | None = None
    n: StrictInt


class ComparisonSchema(RecordSchema):
    model: StrictStr = ""
    data: StrictStr = ""
    protocol: StrictStr = ""
    seed: StrictInt = 0
    examples: StrictInt
    rows: list[RowSchema]
    skipped: dict[Any, Any] = {}
    cost: dict[Any, Any] = {}
    verdict: dict[Any, Any] = {}
    metrics: dict[Any, Any] = {}
    curves: dict[Any, Any] = {}
    warnings: list[Any] = []
    details: list[Any] = []


class EditSchema(BaseModel, extra="forbid"):
    segment: StrictInt
    start: StrictInt
    end: StrictInt
    replacement: StrictStr = Field(alias="with")


class PredictionSchema(BaseModel):
    text: StrictStr
    text_pair: StrictStr | None
    label: StrictStr
    probability: Number
    labels: list[StrictStr] | None


class FlipSchema(PredictionSchema, extra="forbid"):
    edits: list[EditSchema] = Field(min_length=1)
    shortest: StrictBool


class SearchSchema(BaseModel, extra="forbid"):
    calls: StrictInt
    max_calls: StrictInt
    guide: StrictStr | None
    guide_calls: StrictInt
    words: StrictInt
    replacements: StrictInt
    fill_model: StrictStr | None
    fill_calls: StrictInt
    complete: StrictInt
    exhausted: StrictBool
    largest: StrictInt
    unchecked: StrictInt | None


class FlipsSchema(PredictionSchema, RecordSchema):
    model: StrictStr
    task: StrictStr
    focus: tuple[StrictInt, StrictInt] | None
    target: StrictStr | None
    flips: list[FlipSchema]
    search: SearchSchema
    warnings: list[StrictStr]


class Problem(NamedTuple):
    """One of pydantic's findings. The path holds the keys that lead to the value."""

    kind: str
    path: tuple[str, ...]
    value: Any
    message: str


def problems(error: ValidationError, data: Any) -> list[Problem]:
    """Returns pydantic's findings in `data`, with paths that leave out list positions and union members."""
    found = []
    for each in error.errors():
        node, path = data, list[str]()
        for step in each["loc"]:
            if isinstance(node, Mapping) and step in node:
                node, path = node[step], [*path, str(step)]
            elif isinstance(node, list) and isinstance(step, int):
                node = node[step]
        path += [str(each["loc"][-1])] if each["type"] == "missing" else []
        found.append(Problem(each["type"], tuple(path), node, str(each.get("ctx", {}).get("error", ""))))
    return found


def checked(schema: type[Schema], record: Any) -> Schema:
    """Returns the record's values by the schema, or raises InputError with the first key that is wrong."""
    version = record.get("format") if isinstance(record, Mapping) else None
    if type(version) is int and version != FORMAT:
        raise InputError(f"The record has format {version}, and this whyword reads {FORMAT}. Upgrade it.")
    try:
        return schema.model_validate(record)
    except ValidationError as error:
        kind, path, value, _ = problems(error, record)[0]
    *_, parent, key = "record", "record", *path
    reason = {
        "missing": f"the key {key!r} is missing. Add it.",
        "extra_forbidden": f"{parent!r} has the unknown key {key!r}. Keep your own keys at the record's top.",
    }.get(kind, f"{key!r} cannot hold {value!r:.60}. Correct it.")
    raise InputError(f"Not a format {FORMAT} record: {reason}")
