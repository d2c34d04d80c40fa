"""Draws the audit of a log for a terminal."""

from rich.text import Text

from whyword.records.audit import Audit
from whyword.records.log_parts import Log
from whyword.render.audit.logs import answers, tables, wording
from whyword.render.audit.terminal_parts import Parts, findings, section
from whyword.render.audit.wording import slices_tried

_MOST_ROWS, _MOST_POSITIONS = 6, 20


def parts(audit: Audit, log: Log) -> Parts:
    yield Text(wording.headline(audit), "bold")
    yield from findings(audit, answers.of_finding)
    terms = wording.TAKES_OVER if audit.steering else ""
    steering = tables.steering(audit, _MOST_ROWS)
    yield from section("Steering", steering, summary=wording.steering_tried(audit), terms=terms)
    yield from section("Slices", tables.slices(audit, _MOST_ROWS), summary=slices_tried(audit))
    if log["positions"]:
        positions = tables.positions(log, _MOST_POSITIONS)
        yield from section("Documents by position", positions, summary=wording.in_vain(log))
