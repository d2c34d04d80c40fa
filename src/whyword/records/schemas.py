"""Has pydantic check a record against the annotations of its class. pydantic is imported on first use."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar, cast

from whyword.defaults import FORMAT
from whyword.errors import InputError

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, TypeAdapter, ValidationError

_Value = TypeVar("_Value")


class Constraint:
    """Adds settings to pydantic's schema of an annotated type. Unlike `Field`, it needs no import."""

    def __init__(self, **settings: Any) -> None:
        self._settings = settings

    def __get_pydantic_core_schema__(self, source: Any, handler: "GetCoreSchemaHandler") -> Any:
        # Only a schema of the type "default" says what becomes of a missing or invalid value.
        is_wrapped = self._settings.keys() & {"default", "on_error"}
        schema = {"type": "default", "schema": handler(source)} if is_wrapped else handler(source)
        return {**schema, **self._settings}


# Without `strict`, pydantic would take "1" for a number, and 1 for true.
Flag = Annotated[bool, Constraint(strict=True)]
Whole = Annotated[int, Constraint(strict=True)]
Count = Annotated[int, Constraint(ge=0)]
Number = Whole | Annotated[float, Constraint(strict=True, allow_inf_nan=False)]
CLOSED = {"extra": "forbid"}  # the configuration of a part in which an unknown key would be lost


class Problem(NamedTuple):
    """One of pydantic's findings. The path holds the keys that lead to the value."""

    kind: str
    path: tuple[str, ...]
    value: Any
    message: str


def problems(error: "ValidationError", data: Any) -> list[Problem]:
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


@cache
def _adapter(schema: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(schema)


def checked(schema: type[_Value], data: Any) -> _Value:
    """Returns the data as a value of that type, or raises InputError with the first key that is wrong."""
    from pydantic import ValidationError

    try:
        valid: _Value = _adapter(cast(Any, schema)).validate_python(data)
        return valid
    except ValidationError as error:
        kind, path, value, _ = problems(error, data)[0]
    *_, parent, key = "record", "record", *path
    if kind == "missing":
        raise missing(key)
    if kind == "unexpected_keyword_argument":
        raise invalid(f"{parent!r} has the unknown key {key!r}. Keep your own keys at the record's top.")
    raise invalid(f"{key!r} cannot hold {value!r:.60}. Correct it.")


def missing(key: str) -> InputError:
    return invalid(f"the key {key!r} is missing. Add it.")


def invalid(reason: str) -> InputError:
    return InputError(f"Not a format {FORMAT} record: {reason}")
