"""Chooses how a record shows itself in a terminal and in a notebook."""

from whyword.records.audit import Audit
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.records.flips import Flips
from whyword.records.word_summary import Summary
from whyword.render.audit.page import fragment as audit_as_html
from whyword.render.audit.terminal import as_text as audit_as_text
from whyword.render.comparison import page, terminal
from whyword.render.explanation.page import fragment
from whyword.render.explanation.terminal import as_text as explanations_as_text
from whyword.render.flips.page import fragment as flips_as_html
from whyword.render.flips.terminal import as_text as flips_as_text
from whyword.render.summary.formats import fragment as summary_as_html
from whyword.render.summary.terminal import as_text as summary_as_text


def as_text(record: Explanation | Comparison | Summary | Audit | Flips) -> str:
    if isinstance(record, Audit):
        return audit_as_text(record)
    if isinstance(record, Flips):
        return flips_as_text(record)
    if isinstance(record, Summary):
        return summary_as_text(record)
    return terminal.as_text(record) if isinstance(record, Comparison) else explanations_as_text([record])


def as_html(record: Explanation | Comparison | Summary | Audit | Flips) -> str:
    if isinstance(record, Audit):
        return audit_as_html(record)
    if isinstance(record, Flips):
        return flips_as_html(record)
    if isinstance(record, Summary):
        return summary_as_html(record)
    return page.fragment(record) if isinstance(record, Comparison) else fragment(record)
