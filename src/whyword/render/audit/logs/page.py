"""Draws the audit of a log as a self-contained page, or as a fragment for a notebook."""

from whyword.records.audit import Audit
from whyword.render.audit.logs import answers, tables
from whyword.render.audit.logs import wording as log_wording
from whyword.render.audit.templates import MODULES
from whyword.render.html import fill, notebook

_MODULES = MODULES | {"answers": answers, "log_tables": tables, "log_wording": log_wording}


def page(audit: Audit) -> str:
    return fill("audit/logs/page.html", audit=audit, links=True, **_MODULES)


def fragment(audit: Audit) -> str:
    return notebook("audit/logs", audit=audit, links=False, **_MODULES)
