"""Prepares the explanation of one prediction in an audit for drawing."""

from whyword.records.audit_parts import Detail, Explained, Verdict
from whyword.records.explanation import Explanation, Unit
from whyword.render.audit.formatting import name
from whyword.render.audit.passages import texts
from whyword.render.explanation.view import View, view


def as_view(detail: Detail, explained: Explained, method: str) -> View:
    own = texts(detail)
    units = tuple(
        Unit(text=own[segment][start:end], segment=segment, start=start, end=end, score=score)
        for segment, start, end, score in explained["units"]
    )
    return view(Explanation(text=own[0], text_pair=detail["text_pair"], units=units, method=method))


def question(verdict: Verdict) -> str:
    """Returns the question that the verdict's explanation answers."""
    target, against = verdict["explanation"]["target"], verdict["explanation"]["against"]
    if against is not None:
        return f"why {name(target)} rather than {name(against)}"
    return f"why {name(target)}" if target in verdict["predicted"] else f"why not {name(target)}"


def sides(explained: Explained) -> tuple[str, str]:
    """Says what a positive score means, and what a negative one means."""
    target, against = name(explained["target"]), explained["against"]
    return f"for {target}", f"against {target}" if against is None else f"for {name(against)}"
