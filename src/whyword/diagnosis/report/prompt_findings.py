"""Puts the results for a model's prompts into plain sentences."""

from collections.abc import Iterator

from whyword.diagnosis.prompt.instructions import Prompts
from whyword.records.audit import Audit
from whyword.records.audit_parts import Finding, FindingKind
from whyword.render.audit import prompt as wording
from whyword.render.audit.formatting import joined, p_value, percent, quoted
from whyword.render.formatting import counted

_HARMFUL, _CHANGING = 5, 3
_LONGEST_INSTRUCTION = 200
_ADVICE_FOR_OFFERS = {
    "better": "Use the shorter prompt.",
    "as good": "Use the shorter prompt.",
    "unclear": "Try it on more rows before you use it.",
    "worse": "Do not use it. Delete one instruction at a time, and audit again.",
}


def prompt_findings(audit: Audit) -> Iterator[Finding]:
    """Only a harmful instruction makes a finding of the kind "instruction"."""
    instructions = audit.instructions or []
    for index, each in enumerate(instructions[:_HARMFUL]):
        if each["verdict"] == "harmful":
            text = (
                f"The instruction {quoted(each['text'], _LONGEST_INSTRUCTION)} does harm. Deleting it fixes "
                f"{counted(each['fixes'] or 0, 'error')} and breaks "
                f"{counted(each['breaks'] or 0, 'right answer')} in {counted(each['rows'], 'row')} "
                f"({p_value(each['p_value'] or 0)})."
            )
            advice = f"Delete it from the {wording.SOURCES[each['source']]}, or reword it and audit again."
            yield _finding("instruction", text, advice, index)
    if changing := [each for each in instructions if each["verdict"] == "changes" and each["fixes"] is None]:
        listed = [f"{percent(e['changed'] / e['rows'])} without {quoted(e['text'])}" for e in changing]
        text = f"Some instructions decide the answers. Of those, {joined(listed[:_CHANGING])} change."
        advice = "Read the changed answers. With true labels, the audit tells which are better."
        yield _finding("prompt", text, advice, instructions.index(changing[0]))
    if audit.prompt and (offer := audit.prompt["offer"]):
        yield _finding("prompt", wording.offer(audit, offer), _ADVICE_FOR_OFFERS[offer["verdict"]], None)


def left_out_of_prompt(audit: Audit) -> Iterator[str]:
    if audit.prompt is None:
        return
    if kept := Prompts(audit.prompt["system"], audit.prompt["prompt"]).kept_sentences():
        yield (
            f"A line with a placeholder is never deleted, so {counted(len(kept), 'sentence')} on such a line "
            f"went untested, beginning with {quoted(kept[0])}. Give each a line of its own."
        )
    if unclear := sum(each["verdict"] == "unclear" for each in audit.instructions or ()):
        yield f"The rows ran out before the result for {counted(unclear, 'instruction')} was clear."
    offered = len(offer["deleted"]) if (offer := audit.prompt["offer"]) else 0
    verdicts = [each["verdict"] for each in audit.instructions or ()]
    if verdicts.count("idle") > 1 and offered <= verdicts.count("harmful"):
        yield (
            "Each idle instruction can go, but not all at once: they may stand in for each other. So no "
            "offered prompt leaves them out."
        )


def _finding(kind: FindingKind, text: str, advice: str, index: int | None) -> Finding:
    return {"kind": kind, "index": index, "text": text, "advice": advice, "examples": []}
