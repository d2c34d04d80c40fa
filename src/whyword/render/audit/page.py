"""Draws an audit as a self-contained page."""

from whyword.records.audit import Audit
from whyword.render.audit import tables, wording
from whyword.render.html import fill


def page(audit: Audit) -> str:
    return fill("audit/page.html", audit=audit, tables=tables, wording=wording)
