"""Formats an audit's shares, labels and phrases. Every result is safe to print, and of bounded length."""

from collections.abc import Sequence

from whyword.records.audit_parts import Interval, Verdict
from whyword.render.formatting import one_line, shortened

_LONGEST_NAME, _LONGEST_SENTENCES = 60, 1000
_LONGEST_LABEL_LIST = 120


def percent(share: float | None) -> str:
    """Formats a share. One that would round to 0% or 100% without being so is shown as a bound."""
    if share is None:
        return "-"
    return {"0.0%": "<0.1%" if share else "0%", "100.0%": "100%" if share == 1 else ">99.9%"}.get(
        f"{share:.1%}", f"{share:.1%}"
    )


def bounds(low: float, high: float) -> str:
    return f"({100 * low:z.1f} to {100 * high:z.1f})"


def estimate(interval: Interval) -> str:
    return f"{percent(interval['mean'])} {bounds(interval['low'], interval['high'])}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def name(value: object, most: int = _LONGEST_NAME) -> str:
    """Formats a label, an id, a column's name or a cell."""
    return shortened(one_line(str(value)), most)


def sentences(text: str) -> str:
    return name(text, _LONGEST_SENTENCES)


def quoted(phrase: str, most: int = _LONGEST_NAME) -> str:
    return f'"{name(phrase, most)}"'


def joined(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def label_list(labels: Sequence[str]) -> str:
    return name(" + ".join(map(name, labels)), _LONGEST_LABEL_LIST) or "no label"


def prediction(verdict: Verdict) -> str:
    return f"{label_list(verdict['predicted'])} ({percent(verdict['confidence'])})"
