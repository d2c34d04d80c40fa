"""Draws an audit as a self-contained page, or as a fragment for a notebook."""

from whyword.records.audit import Audit
from whyword.render.audit import limits
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.examples import examples_json
from whyword.render.audit.groups import groups
from whyword.render.audit.logs import page as log_page
from whyword.render.audit.templates import MODULES
from whyword.render.html import fill, notebook

_END = '\n<script id="data" type="application/json">{}</script>\n</body>\n</html>\n'


def page(audit: Audit) -> str:
    if audit.log:
        return log_page.page(audit)
    if audit.is_of_answers:
        return fill("audit/prompt_page.html", audit=audit, links=True, **MODULES)
    shown = groups(audit)
    start = fill("audit/page.html", audit=audit, groups=shown, matrix=Confusion(audit), links=True, **MODULES)
    return start + _END.format(examples_json(audit, shown, limits.BYTES - len((start + _END).encode())))


def fragment(audit: Audit) -> str:
    if audit.log:
        return log_page.fragment(audit)
    return notebook("audit", audit=audit, links=False, **MODULES)
