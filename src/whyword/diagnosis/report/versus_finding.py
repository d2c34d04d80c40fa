"""Sums up the second model in one finding."""

import numpy as np

from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.report.findings import SHORTCUTS
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit import Audit
from whyword.records.audit_parts import Finding, Versus
from whyword.render.audit import wording
from whyword.render.audit.formatting import joined, name, p_value, percent, quoted
from whyword.render.formatting import counted


def versus_finding(audit: Audit, second: Versus, pairing: Pairing) -> Finding:
    """Its rows are those that the second model broke, or else all that it changed."""
    subject = f"The second model, {name(second['model'], 200)},"
    text = f"{subject} predicts {second['changed']:,} of {counted(second['rows'], 'row')} differently."
    if (p := second["p_value"]) is not None and (gain := second["difference"]):
        verdict = "not shown to differ" if p >= ALPHA else "better" if gain["mean"] > 0 else "worse"
        text = (
            f"{subject} is {verdict} in accuracy ({100 * gain['mean']:+z.1f} points, {p_value(p)}). "
            f"It fixed {counted(second['fixed'] or 0, 'error')} and broke "
            f"{counted(second['broke'] or 0, 'right answer')}."
        )
    text = f"{text} {wording.statuses(second)}".rstrip()
    for each in (audit.shortcuts or [])[:SHORTCUTS]:
        if each["versus_overrides"] is not None:
            text += (
                f" Inserting {quoted(each['text'])} overrides {percent(each['versus_overrides'])} of its "
                f"predictions, against {percent(each['overrides'])} of the first model's."
            )
    if behind := [quoted(change["text"]) for change in second["phrases"][:3]]:
        text += f" The changes gather in the rows with {joined(behind)}."
    advice = "Read the rows that it broke before you switch." if second["broke"] else ""
    _, broken, _ = pairing.by_kind
    members = pairing.rows.held(broken if len(broken) else np.concatenate(pairing.by_kind))
    return {"kind": "versus", "index": None, "text": text, "advice": advice, **members}
