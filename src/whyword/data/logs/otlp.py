"""Finds the spans and log records in OTLP's JSON, which is how OpenTelemetry's collector writes files."""

from collections.abc import Iterator, Mapping
from typing import Any

INPUT = "gen_ai.input.messages"
# Each of these holds a list of the next smaller group. Some writers keep protobuf's names for them.
_GROUPS = (
    *("resourceSpans", "scopeSpans", "resourceLogs", "scopeLogs"),
    *("resource_spans", "scope_spans", "resource_logs", "scope_logs"),
)
_LISTS = *_GROUPS, "spans", "logRecords", "log_records"
_OWN_KEYS = {"traceId": "trace_id", "spanId": "span_id", "trace_id": "trace_id", "span_id": "span_id"}


def is_otlp(item: object) -> bool:
    """Tells whether the item is a group of spans, or one span with OTLP's list of attributes."""
    if not isinstance(item, Mapping):
        return False
    if any(isinstance(item.get(name), list) for name in _GROUPS):
        return True
    return not item.keys().isdisjoint(_OWN_KEYS) and any(
        name.startswith("gen_ai.") for name in _attributes(item)
    )


def spans(group: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields the ids, the name and the attributes of each span or log record.

    The messages may be on an event of the span, and then its attributes count as the span's.
    """
    if any(isinstance(group.get(name), list) for name in _LISTS):
        for name in _LISTS:
            yield from (span for member in _objects(group.get(name)) for span in spans(member))
        return
    own = {new: group[old] for old, new in {**_OWN_KEYS, "name": "name"}.items() if group.get(old)}
    events = [found for found in map(_attributes, _objects(group.get("events"))) if INPUT in found]
    for attributes in events or [{}]:
        yield own | _attributes(group) | attributes


def _objects(value: object) -> list[Mapping[str, Any]]:
    return [each for each in value if isinstance(each, Mapping)] if isinstance(value, list) else []


def _attributes(holder: Mapping[str, Any], name: str = "attributes") -> dict[str, Any]:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in _objects(holder.get(name))}


def _value(typed: object) -> Any:
    """Converts an AnyValue, whose one key names its type. JSON holds its 64-bit integers as strings."""
    if not isinstance(typed, Mapping):
        return typed
    kind, value = next(((str(kind), value) for kind, value in typed.items() if value is not None), ("", None))
    if kind.startswith("array") and isinstance(value, Mapping):
        return [_value(each) for each in _objects(value.get("values"))]
    if kind.startswith("kvlist") and isinstance(value, Mapping):
        return _attributes(value, "values")
    is_written = isinstance(value, str) and len(value) <= 20 and value.removeprefix("-").isdecimal()
    return int(str(value)) if kind.startswith("int") and is_written else value
