"""The sentences that the terminal, the page and the notebook share: definitions, and summaries of counts."""

from whyword.records.audit import Audit
from whyword.records.audit_parts import Calibration, Finding, Status, TrainingSuspects, Versus
from whyword.render.audit.formatting import bounds, estimate, joined, name, p_value, percent, sentences
from whyword.render.formatting import counted

CLASSES = (
    "Precision is the share of the rows given a label that truly have it. "
    "Recall is the share of the rows that truly have a label that are given it."
)
OVERRIDES = "Overrides is the share of other texts that switch to the label once the phrase is inserted."
REPAIRS = (
    "Repairs counts the errors that go away when it is removed, and breaks the right answers that are lost."
)
SHORTCUTS = "A shortcut is a phrase that the model follows even where the true label says otherwise."
STRONG = (
    "These phrases pull hard towards a label, but are not shown to be shortcuts. They may be good evidence."
)
SLICES = "A slice is a group of rows on which the model errs more often than elsewhere."
BRITTLENESS = "Each edit keeps a text's meaning, so it should change no prediction."
STATUSES = (
    "Each finding is measured again with the second model, on the same rows. It is weaker if a paired test "
    "shows less of it, and gone if too little is left to report."
)
_MEASURES = {
    "shortcut": "texts overridden",
    "strong_phrases": "texts overridden",
    "slice": "errors in the slice",
    "brittleness": "predictions changed",
    "accuracy": "errors",
    "confusion": "rows with this error",
    "calibration": "confidence minus accuracy",
    "suspect_labels": "rows with a suspect label",
    "instruction": "accuracy that it costs",
}
NEEDS_LABELS = "This needs true labels, and the data has none."
NO_FINDINGS = "The audit found nothing to report."
_CANDIDATES = {"columns": "by column", "length": "by length", "phrase": "by phrase"}
_MOST_NOTES = 50


def headline(audit: Audit) -> str:
    """Names the model and the data, gives the accuracy, and counts the rows that it leaves out."""
    subject = f"{name(audit.model, 200)} on {name(audit.data, 200)}, {counted(audit.examples, 'row')}"
    failed = sum(audit.skipped.get(reason, 0) for reason in ("unreadable_row", "unusable_text"))
    others = f" {counted(failed, 'other row')} failed." if failed else ""
    if audit.accuracy is None:
        return f"{subject}: no true labels, so no accuracy.{others}"
    mean, low, high = (percent(audit.accuracy[key]) for key in ("mean", "low", "high"))
    among = f" on the {audit.labelled:,} with labels" if audit.labelled < audit.examples else ""
    return f"{subject}: accuracy {mean}{among} (95% interval {low} to {high}).{others}"


def accuracy(audit: Audit) -> str:
    right = "whose labels the model gets all right" if audit.multi_label else "that the model gets right"
    return f"Accuracy is the share of rows {right}."


def confusion(audit: Audit) -> str:
    if audit.multi_label:
        return "A row counts once for each label that it truly has or that the model gives it."
    return "The rows are counted by their true label and the label that the model predicts."


def deferral(scores: Calibration) -> str:
    if (advice := scores["deferral"]) is None:
        return ""
    return (
        f"Setting aside the {counted(advice['rows'], 'row')} with a confidence under "
        f"{percent(advice['below'])} catches {counted(advice['errors'], 'error')}, "
        f"and leaves an accuracy of {percent(advice['accuracy'])}."
    )


def shortcuts_tried(audit: Audit) -> str:
    if (tried := audit.tried.get("shortcuts")) is None:
        return "" if audit.shortcuts else "None was found."
    return f"Of {counted(tried['tested'], 'phrase')} tested, {tried['passed'] or 'none'} passed."


def slices_tried(audit: Audit) -> str:
    tried = {words: audit.tried[kind] for kind, words in _CANDIDATES.items() if kind in audit.tried}
    if not tried:
        return "" if audit.slices else "None was found."
    tested, passed = (sum(each[key] for each in tried.values()) for key in ("tested", "passed"))
    kinds = ", ".join(f"{each['tested']:,} {words}" for words, each in tried.items())
    groups = counted(tested, "group")
    summary = f"Of {groups} ({kinds}), {passed or 'none'} passed a test corrected for their number."
    if (unlisted := passed - len(audit.slices or ())) > 0:
        summary += (
            f" The list has the {passed - unlisted:,} strongest, without those that mostly repeat their rows."
        )
    return summary


def suspects(audit: Audit) -> str:
    """States the threshold of a suspect label."""
    if audit.multi_label:
        return (
            "For each, the model adds or drops a label at least as surely as it does, on average, in the "
            "rows where that would be right."
        )
    return (
        "For each, the model gives another label at least the mean probability that this label gets in the "
        "rows that truly have it."
    )


def training(found: TrainingSuspects) -> str:
    return (
        f"These are the {len(found['suspects']):,} of the {counted(found['rows'], 'training row')} whose "
        "labels the other rows, audited ones included, speak against most. Not all of them are wrong."
    )


def statuses(second: Versus) -> str:
    """Counts what has become of the first model's findings."""
    found: list[str] = [each["status"] for each in second.get("findings", ())]
    words = {
        "gone": ("is gone", "are gone"),
        "weaker": ("is weaker", "are weaker"),
        "stays": ("stays", "stay"),
    }
    counts = [f"{n} {words[status][n > 1]}" for status in words if (n := found.count(status))]
    return f"Of the first model's {counted(len(found), 'finding')}, {joined(counts)}." if found else ""


def status_of(audit: Audit, finding: Finding) -> Status | None:
    listed = audit.versus.get("findings", []) if audit.versus else []
    return next((e for e in listed if (e["kind"], e["text"]) == (finding["kind"], finding["text"])), None)


def measure(status: Status) -> str:
    """Says by how much a finding has changed, if that was measured."""
    if status["after"] is None:
        return ""
    shares = f"{percent(status['before'])} under the first, {percent(status['after'])} under the second"
    return f"({_MEASURES.get(status['kind'], 'share')}: {shares})"


def versus(second: Versus) -> str:
    """Sums up what the second model changed."""
    parts = [
        f"The second model, {name(second['model'], 200)}, predicts {second['changed']:,} of "
        f"{counted(second['rows'], 'row')} differently."
    ]
    if second["fixed"] is not None and second["broke"] is not None:
        parts.append(
            f"It fixed {counted(second['fixed'], 'error')}, "
            f"and broke {counted(second['broke'], 'right answer')}."
        )
    if second["accuracy"] and (gain := second["difference"]):
        parts.append(
            f"Its accuracy is {estimate(second['accuracy'])}, "
            f"a difference of {100 * gain['mean']:+z.1f} points {bounds(gain['low'], gain['high'])}."
        )
    if (p := second["p_value"]) is not None:
        outcome = "more than chance explains" if p < 0.05 else "within what chance explains"
        parts.append(f"By a paired test on the same rows, that is {outcome} ({p_value(p)}).")
    return " ".join(parts)


def left_out(audit: Audit) -> list[str]:
    """Returns a sentence for each kind of skipped row, and for each check that was left out or sampled."""
    skipped = [
        f"Skipped {counted(count, 'row')}: {reason.replace('_', ' ')}."
        for reason, count in audit.skipped.items()
    ]
    return notes([*skipped, *audit.left_out])


def notes(messages: list[str]) -> list[str]:
    rest = len(messages) - _MOST_NOTES
    return [*map(sentences, messages[:_MOST_NOTES]), *[f"The JSON record has {rest:,} more."] * (rest > 0)]
