"""Checks an audit's record against the types of its class. It is imported only when a record is read."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import create_model

from whyword.defaults import FORMAT
from whyword.errors import InputError
from whyword.records.schemas import RecordSchema, checked


def extra_keys(audit_class: type, record: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the keys that format 1 does not define. Raises InputError if the record is not valid."""
    valid = checked(_schema(audit_class), record)
    own = valid.model_dump(exclude={"details", *(valid.model_extra or ())})
    for position in [*(own["errors"] or ()), *_positions(list(own.values()))]:
        if not 0 <= position < len(record["details"]):
            raise InputError(
                f"Not a format {FORMAT} record: 'details' has no example {position}. Restore it."
            )
    return valid.model_extra or {}


@cache
def _schema(audit_class: type) -> type[RecordSchema]:
    types: dict[str, Any] = {f.name: (f.type, ...) for f in fields(audit_class) if f.name != "extra"}
    return create_model("AuditSchema", __base__=RecordSchema, **types)


def _positions(part: object) -> Iterator[int]:
    """Yields every position in `details` that a part of the record holds."""
    if isinstance(part, list):
        for each in part:
            yield from _positions(each)
    elif isinstance(part, dict):
        if "example" in part and "confidence" in part:  # a label alone may have the name "example"
            yield part["example"]
        if isinstance(part.get("examples"), list):
            yield from part["examples"]
        yield from _positions(list(part.values()))
