"""Reads and writes specs. A spec, `name:key=value,key=value`, names a dataclass and sets its fields."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from typing import Annotated, Any, Literal, TypeVar, Union, dataclass_transform, get_args, get_origin

from whyword.errors import InputError, unknown

T = TypeVar("T")

# The metadata of a field that was added after a release. Records, journals and file names hold written specs,
# so such an option is left out of them while it has its default.
ADDED_LATER = {"added_later": True}


@dataclass_transform(frozen_default=True)
class Configurable:
    """Makes each subclass a frozen dataclass. Its fields are the options that a spec can set."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


@dataclass(frozen=True)
class Between:
    """The bounds of a numeric option, both included: `Annotated[int, Between(1, 100)]`."""

    low: float
    high: float


@dataclass(frozen=True)
class Option:
    """One field of a dataclass, as a user may set it."""

    name: str
    default: object
    words: tuple[str, ...]
    number: type[int] | type[float] | None
    bounds: Between | None

    def accepted(self) -> list[str]:
        if self.bounds is None:
            return list(self.words)
        kind = "a whole number" if self.number is int else "a number"
        return [*self.words, f"{kind} from {self.bounds.low} to {self.bounds.high}"]

    def read(self, value: str) -> object:
        if value in self.words:
            return value
        if self.number is None or self.bounds is None:
            raise unknown(self.name, value, self.words)
        with suppress(ValueError):
            if self.bounds.low <= (number := self.number(value)) <= self.bounds.high:
                return number
        raise InputError(f"The option {self.name} takes {' or '.join(self.accepted())}, not {value!r}.")


def options(cls: type[Any]) -> dict[str, Option]:
    return {field.name: _option(field.name, field.default, field.type) for field in fields(cls)}


def _option(name: str, default: object, hint: Any) -> Option:
    words: tuple[str, ...] = ()
    number = bounds = None
    for part in get_args(hint) if get_origin(hint) is Union else (hint,):
        if get_origin(part) is Literal:
            words += get_args(part)
        elif get_origin(part) is Annotated:
            number, bounds = get_args(part)
        else:
            raise TypeError(f"The option {name} must be a Literal or a number with bounds, not {part}.")
    return Option(name, default, words, number, bounds)


def resolve(given: Any, registry: Mapping[str, type[T]], kind: str, wrap: Callable[[Any], T]) -> T:
    """Returns what a spec names in `registry`, or a user's callable, wrapped. Messages call it a `kind`."""
    if callable(given) and not isinstance(given, type):
        return wrap(given)
    if not isinstance(given, str):
        raise InputError(f"A {kind} must be a spec ('name:key=value') or a callable, not {given!r:.60}.")
    name, _, rest = (part.strip() for part in given.partition(":"))
    if name not in registry:
        raise unknown(kind, name, registry)
    known = options(registry[name])
    settings: dict[str, object] = {}
    for item in rest.split(",") if rest else ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not known:
            raise InputError(f"The {kind} {name} takes no options. Remove {rest!r}.")
        if not equals:
            raise InputError(f"Cannot read {item!r} in {given!r}. Write {name}:key=value,key=value.")
        if key not in known:
            raise unknown(f"{name} option", key, known)
        if key in settings:
            raise InputError(f"The option {key} is given twice in {given!r}. Keep one.")
        settings[key] = known[key].read(value)
    return registry[name](**settings)


def spec_of(resolved: Any, registry: Mapping[str, type[Any]]) -> str:
    """Returns the spec of what `resolve` returned, with every option but an `ADDED_LATER` default."""
    name = next((name for name, cls in registry.items() if type(resolved) is cls), None)
    return _write(name, resolved) if name else of_callable(resolved.function)


def _write(name: str, settings: Any) -> str:
    items = ",".join(
        f"{field.name}={getattr(settings, field.name)}"
        for field in fields(settings)
        if not (field.metadata.get("added_later") and getattr(settings, field.name) == field.default)
    )
    return f"{name}:{items}" if items else name


def of_callable(function: Any) -> str:
    """Returns `module:Name` for a user's function or object, with the fields of a dataclass."""
    named = function if hasattr(function, "__qualname__") else type(function)
    name = f"{named.__module__}:{named.__qualname__}"
    return _write(name, function) if is_dataclass(function) else name
