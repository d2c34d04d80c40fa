"""Draws an audit as a self-contained page, or as a fragment for a notebook."""

from whyword.records.audit import Audit
from whyword.render.audit import formatting, limits, quotes, tables, wording
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.examples import examples_json
from whyword.render.audit.groups import groups
from whyword.render.html import fill, notebook

_END = '\n<script id="data" type="application/json">{}</script>\n</body>\n</html>\n'
_MODULES = {"shown": formatting, "limits": limits, "quotes": quotes, "tables": tables, "wording": wording}


def page(audit: Audit) -> str:
    shown = groups(audit)
    start = fill(
        "audit/page.html", audit=audit, groups=shown, matrix=Confusion(audit), links=True, **_MODULES
    )
    return start + _END.format(examples_json(audit, shown, limits.BYTES - len((start + _END).encode())))


def fragment(audit: Audit) -> str:
    return notebook("audit", audit=audit, links=False, **_MODULES)
