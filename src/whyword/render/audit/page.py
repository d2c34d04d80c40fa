"""Draws an audit as a self-contained page, or as a fragment for a notebook."""

from typing import Any

from whyword.records.audit import Audit
from whyword.render.audit import formatting, limits, quotes, tables, wording
from whyword.render.audit.confusion import Confusion
from whyword.render.audit.examples import examples_json
from whyword.render.audit.groups import groups, has_matrix
from whyword.render.html import fill, inline_styles

_END = '\n<script id="data" type="application/json">{}</script>\n</body>\n</html>\n'


def page(audit: Audit) -> str:
    shown = groups(audit)
    matrix = Confusion(audit) if has_matrix(audit) else None
    start = fill("audit/page.html", groups=shown, matrix=matrix, links=True, **_values(audit))
    return start + _END.format(examples_json(audit, shown, limits.BYTES - len((start + _END).encode())))


def fragment(audit: Audit) -> str:
    return inline_styles(fill("audit/notebook.html", links=False, **_values(audit)), "audit")


def _values(audit: Audit) -> dict[str, Any]:
    modules = {"shown": formatting, "limits": limits, "quotes": quotes, "tables": tables, "wording": wording}
    return {"audit": audit, **modules}
