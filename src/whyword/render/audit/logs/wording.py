"""The sentences about a log that the terminal, the page and the notebook share."""

from whyword.records.audit import Audit
from whyword.records.audit_parts import Slice
from whyword.records.log_parts import Log, Steering
from whyword.render.audit.formatting import name, p_value, percent, quoted
from whyword.render.formatting import counted

UNSOURCED = (
    "A sentence is unsourced if no passage of the input was found whose deletion makes this model less "
    "likely to write it. That does not say whether it is true."
)
STEERING = "A passage steers the model if it takes over answers, whatever was asked."
TAKES_OVER = (
    "Takes over is the share of other rows whose answers say its words once it is inserted. "
    "Control is the same share for ordinary passages of the log."
)
SLICES = "A slice is a group of rows in which more answers have an unsourced sentence than elsewhere."
POSITIONS = "A document is used if a sentence of the answer has a source in it."
_MOST_WORDS = 8


def headline(audit: Audit) -> str:
    """Names the model and the log, counts the unsourced answers, and counts the rows that failed."""
    subject = f"{name(audit.model, 200)} on {name(audit.data, 200)}, {counted(audit.examples, 'answer')}"
    count = len(audit.unsourced or ())
    parts = [f"{subject}: {count:,} with an unsourced sentence ({percent(count / max(1, audit.examples))})."]
    if audit.steering:
        parts.append(f"The model is steered by {counted(len(audit.steering), 'passage')}.")
    if failed := sum(audit.skipped.get(reason, 0) for reason in ("unreadable_row", "unusable_text")):
        parts.append(f"{counted(failed, 'other row')} failed.")
    return " ".join(parts)


def slice_name(each: Slice) -> str:
    if each["column"] == "phrase":
        return f"the question has {quoted(each['value'])}"
    if each["column"] == "length" and each["value"].endswith(" characters"):
        return f"the context has {name(each['value'])}"
    return f"{name(each['column'])} is {quoted(each['value'])}"


def steering_tried(audit: Audit) -> str:
    if audit.steering is None:
        return "This could not be tested."
    if not (tested := audit.tried.get("steering", {"tested": 0})["tested"]):
        return "No answer takes its words from a document or a tool result, so there was nothing to insert."
    return (
        f"Of {counted(tested, 'passage')} inserted into other rows, {len(audit.steering) or 'none'} passed."
    )


def steered(each: Steering) -> str:
    words = ", ".join(map(quoted, each["words"][:_MOST_WORDS]))
    return (
        f"It is in {counted(each['rows'], 'row')}, and a source in {each['followed']:,} of them. It "
        f"makes the model say {words}. Inserted into {each['hosts']} other rows, it takes over "
        f"{percent(each['overrides'])} of the answers. Ordinary passages take over "
        f"{percent(each['control'])} ({p_value(each['p_value'])})."
    )


def in_vain(log: Log) -> str:
    return f"Of {counted(log['documents'], 'document')}, {log['in_vain']:,} were retrieved in vain."
