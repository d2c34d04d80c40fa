"""What all kinds of record share: their JSON form, and the way in which they show themselves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar, Self

from whyword.defaults import FORMAT
from whyword.errors import InputError
from whyword.records.schemas import Whole, checked, missing


@dataclass(frozen=True, repr=False)
class Record:
    """A result that can be stored. Its fields are the keys of its JSON record, which pydantic checks.

    A field named `extra` holds every other key, so that reading and writing a record loses nothing. If the
    user has a key named "kind", that is one of them, and is written in place of the record's kind.
    """

    kind: ClassVar[str]
    required_keys: ClassVar[tuple[str, ...]] = ()  # that a record needs, although their fields have defaults
    keeps_values: ClassVar[bool] = False  # whether the attributes are the stored values, unconverted
    draw: ClassVar[Callable[["Record", str], str]]  # the package sets this, because pictures import records

    def __str__(self) -> str:
        return Record.draw(self, "terminal")

    def _repr_html_(self) -> str:
        return Record.draw(self, "notebook")

    def to_dict(self) -> dict[str, Any]:
        """Returns the JSON record."""
        extra = plain(getattr(self, "extra", {}))
        return {"format": FORMAT, "kind": self.kind, **plain_fields(self, "extra"), **extra}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Reads a JSON record back. Raises InputError, naming the key, if it is not a valid one."""
        extra = content_of(record, cls.kind)
        for key in cls.required_keys:
            if key not in extra:
                raise missing(key)
        names = [field.name for field in fields(cls) if field.name != "extra"]
        values = {name: extra.pop(name) for name in names if name in extra} | {"extra": extra}
        valid = checked(cls, values)
        valid._check()
        return cls(**plain(values)) if cls.keeps_values else valid

    def _check(self) -> None:
        """Raises InputError if values that have the right types do not fit each other."""


@dataclass
class _Version:
    format: Whole


def content_of(record: object, kind: str) -> dict[str, Any]:
    """Returns a record without its format and its kind. Raises InputError unless the format is this one."""
    content: Any = dict(record) if isinstance(record, Mapping) else record
    if (version := checked(_Version, content).format) != FORMAT:
        raise InputError(f"The record has format {version}, and this whyword reads {FORMAT}. Upgrade it.")
    return {
        key: value for key, value in content.items() if key != "format" and (key, value) != ("kind", kind)
    }


def plain(value: Any) -> Any:
    """Returns a copy that is made of dictionaries and lists. A part with its own `to_dict` is asked."""
    if isinstance(value, str | float | int | None):
        return value
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return plain_fields(value) if is_dataclass(value) else value


def plain_fields(part: Any, *left_out: str) -> dict[str, Any]:
    return {each.name: plain(getattr(part, each.name)) for each in fields(part) if each.name not in left_out}
