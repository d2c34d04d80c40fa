"""The sentences, the table and the quoted rows that show what each instruction of a prompt does."""

from whyword.records.audit import Audit
from whyword.records.prompt_parts import ChangedRow, Effect, Instruction, Offer
from whyword.render.audit.formatting import bounds, joined, label_list, name, p_value, percent, quoted
from whyword.render.audit.passages import LONGEST, with_phrase
from whyword.render.audit.quotes import QuotedRow
from whyword.render.audit.tables import AuditTable, TableCell
from whyword.render.formatting import counted, printable
from whyword.text.segments import keys_of

SOURCES = {"system": "system prompt", "prompt": "prompt"}
_LONGEST_ANSWER = 200
_METHOD = "Each sentence or worked example was deleted in turn, on more rows until its result was clear."


def terms(audit: Audit) -> str:
    """Defines the table's words."""
    assert audit.prompt
    margin, noise = f"{100 * audit.prompt['margin']:g}", audit.prompt["noise"]
    if not _is_judged(audit):
        defined = f"An idle instruction changes under {margin}% of the answers."
    else:
        defined = (
            "Fixes counts the errors that go away without it, and breaks the right answers that are lost. "
            f"An idle one moves the accuracy by under {margin} points. "
            "p is corrected for the number of tests."
        )
    if noise and noise["mean"]:
        defined += (
            f" Asked the same again, the model changes {percent(noise['mean'])} of its answers by itself."
        )
    return f"{_METHOD} {defined}"


def table(audit: Audit, most: int, longest: int, linked: int = 0) -> AuditTable:
    """The first `linked` instructions lead to their evidence."""
    headings = ["instruction", "verdict", "rows", "changed", *["fixes", "breaks", "p"] * _is_judged(audit)]
    rows = [
        (
            TableCell(name(each["text"], longest), link=f"#instruction-{index}" * (index < linked)),
            each["verdict"],
            *(each[key] for key in ("rows", "changed", "fixes", "breaks")),
            None if (p := each["p_value"]) is None else "<0.001" if p < 0.001 else f"{p:.2g}",
        )
        for index, each in enumerate(audit.instructions or [])
    ]
    return AuditTable(headings, rows, most, "most harmful", names=2)


def effect(each: Effect) -> str:
    changed = f"On {counted(each['rows'], 'row')}, {counted(each['changed'], 'answer')} changed."
    if (gain := each["difference"]) is None:
        return changed
    return (
        f"{changed} That fixed {counted(each['fixes'] or 0, 'error')} and broke "
        f"{counted(each['breaks'] or 0, 'right answer')}, which moves the accuracy by "
        f"{100 * gain['mean']:+z.1f} points {bounds(gain['low'], gain['high'])}."
    )


def offer(audit: Audit, offered: Offer) -> str:
    """Says what the shorter prompt lacks, and how it did."""
    verdicts = [(audit.instructions or [])[position]["verdict"] for position in offered["deleted"]]
    kinds = joined([f"{verdicts.count(kind):,} {kind}" for kind in dict.fromkeys(verdicts)])
    start = f"Without {kinds} instruction{'s' * (len(verdicts) > 1)}, the prompt"
    rows = f"{counted(offered['rows'], 'row')} that had no part in that choice"
    if not (offered["accuracy"] and offered["difference"]):
        return f"{start} changes {counted(offered['changed'], 'answer')} in {rows}."
    accuracy = offered["accuracy"]["mean"]
    verdict = {"unclear": "not shown to be as good"}.get(offered["verdict"], offered["verdict"])
    return (
        f"{start} is {verdict}. It is right on {percent(accuracy)} of {rows}, against "
        f"{percent(accuracy - offered['difference']['mean'])} for the whole prompt "
        f"({p_value(offered['p_value'] or 0)})."
    )


def offered_texts(audit: Audit, offered: Offer) -> list[tuple[str, str]]:
    """Returns the name and the printable text of each prompt that the offer shortens."""
    sources = {(audit.instructions or [])[position]["source"] for position in offered["deleted"]}
    return [
        (f"The shorter {SOURCES[source]}", _lines(offered[source]) or "(none: leave it out)")
        for source in sorted(sources, reverse=True)
    ]


def title(each: Instruction) -> str:
    return f"{quoted(each['text'], 300)} in the {SOURCES[each['source']]}"


def quoted_row(row: ChangedRow, most: int = LONGEST) -> QuotedRow:
    truth = f"labelled {label_list(row['labels'])}, " if row["labels"] else ""
    before, after = (
        "nothing usable" if answer is None else quoted(answer, _LONGEST_ANSWER)
        for answer in (row["before"], row["after"])
    )
    caption = (
        f"row {name(row['id'])}, {row['outcome']}: {truth}answered {before}, and after the deletion {after}"
    )
    return QuotedRow(caption, with_phrase(keys_of(row["texts"][:2]), most=most))


def _is_judged(audit: Audit) -> bool:
    return any(each["fixes"] is not None for each in audit.instructions or ())


def _lines(text: str | None) -> str:
    """Keeps line breaks and tabs, so that the text can be copied."""
    lines = (text or "").replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)
