"""Prepares the explanation of one prediction in an audit for drawing."""

from whyword.records.audit_parts import Detail, Explained, Verdict
from whyword.records.explanation import Explanation, Unit
from whyword.render.audit.formatting import name
from whyword.render.explanation.view import View, view
from whyword.text.segments import keys_of, texts_in


def as_view(detail: Detail, explained: Explained, method: str) -> View:
    texts = texts_in(detail)
    units = tuple(
        Unit(texts[s][start:end], s, start, end, score) for s, start, end, score in explained["units"]
    )
    return view(Explanation(**keys_of(texts), units=units, method=method))


def question(verdict: Verdict) -> str:
    """Returns the question that the verdict's explanation answers."""
    target, against = verdict["explanation"]["target"], verdict["explanation"]["against"]
    if against is not None:
        return f"why {name(target)} rather than {name(against)}"
    return f"why {name(target)}" if target in verdict["predicted"] else f"why not {name(target)}"


def sides(explained: Explained) -> dict[int, str]:
    """Says what a score of each sign means."""
    target, against = name(explained["target"]), explained["against"]
    return {1: f"for {target}", -1: f"against {target}" if against is None else f"for {name(against)}"}
