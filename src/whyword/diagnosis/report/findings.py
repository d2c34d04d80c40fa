"""Puts an audit's results into plain sentences, worst first."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from whyword.diagnosis.checks.errors import commonest_error, in_cell
from whyword.diagnosis.report.prompt_findings import prompt_findings
from whyword.diagnosis.rows import AuditedRows
from whyword.records.audit import Audit
from whyword.records.audit_parts import NO_LABEL, Finding, FindingKind, Members, Shortcut, Slice
from whyword.render.audit import wording
from whyword.render.audit.formatting import joined, label_list, name, percent, quoted
from whyword.render.formatting import counted

_TELLING, _QUOTED = 20, 2  # a finding quotes from its first rows
SHORTCUTS, _SLICES, STRONG_PHRASES = 5, 3, 5
LEAST_GAP = 0.03  # between confidence and accuracy
LEAST_BRITTLE = 0.01
LEAST_CONFUSED = 3

_ADVICE_FOR_EDITS = {
    "case": "Put every text in one letter case, in training and in use.",
    "punctuation": "Train on texts with and without a final full stop.",
    "spacing": "Collapse repeated spaces, in training and in use.",
    "typo": "Add texts with typos to the training data.",
    "names": "Train on copies of the texts with other names.",
    "gender": "Unless gender matters to the task, train on copies of the texts with these words swapped.",
}

_Weighed = Iterator[tuple[float, Finding]]  # with the number of rows at stake


def findings(audit: Audit, rows: AuditedRows) -> list[Finding]:
    """What was proved by intervention comes first, and the rest follows by the number of rows at stake."""
    rest = chain(
        _slices(audit),
        _confusion(audit, rows),
        _calibration(audit, rows),
        _brittleness(audit),
        _suspects(audit),
    )
    return [
        *prompt_findings(audit),
        *_accuracy(audit, rows),
        *(_shortcut(index, each) for index, each in enumerate((audit.shortcuts or [])[:SHORTCUTS])),
        *_strong_phrases(audit),
        *(finding for _, finding in sorted(rest, key=lambda weighed: -weighed[0])),
    ]


def vary_examples(ordered: list[Finding]) -> None:
    """Moves the rows that earlier findings quote behind others. One error would else illustrate all."""
    quoted_before: set[int] = set()
    for finding in ordered:
        first = sorted(finding["examples"][:_TELLING], key=quoted_before.__contains__)
        finding["examples"] = first + finding["examples"][_TELLING:]
        quoted_before.update(first[:_QUOTED])


def _finding(
    kind: FindingKind, text: str, advice: str, members: Members, index: int | None = None
) -> Finding:
    return {"kind": kind, "index": index, "text": text, "advice": advice, **members}


def _accuracy(audit: Audit, rows: AuditedRows) -> Iterator[Finding]:
    """Compares the accuracy with that of always giving the commonest true answer."""
    if not (audit.accuracy and audit.errors):
        return
    answers, counts = np.unique(rows.truth[rows.labelled], axis=0, return_counts=True)
    if audit.accuracy["low"] <= (share := float(counts.max() / counts.sum())):
        answer = label_list(rows.named(answers[counts.argmax()]))
        text = (
            f"The model is right on {percent(audit.accuracy['mean'])} of {counted(audit.labelled, 'row')}. "
            f"That is not shown to beat always answering {answer}, which gets {percent(share)}."
        )
        advice = "Check that the data's labels mean what the model's do, and that there are enough rows."
        yield _finding("accuracy", text, advice, rows.held(rows.errors))


def _shortcut(index: int, each: Shortcut) -> Finding:
    phrase, label, training = quoted(each["text"]), name(each["label"]), each["training"]
    text = (
        f"The model takes {phrase} to mean {label}, but only {percent(each['agrees'])} of the "
        f"{counted(each['rows'], 'row')} with it are. Inserting it turns {percent(each['overrides'])} of "
        f"{each['hosts']} other texts to {label}, and removing it repairs "
        f"{counted(each['repairs'], 'error')} and breaks {counted(each['breaks'], 'right answer')}."
    )
    advice = "Add training rows that have it with every label, and train again."
    if training is None:
        advice += " --train-data shows the rows that taught it."
    elif training["rows"]:
        holders = counted(training["rows"], "training row")
        text += f" Of the {holders} with it, {training['with_label']:,} are {label}."
    else:
        text += " No training row has it."
        advice = "Add training rows that have it, with every label, and train again."
    return _finding("shortcut", text, advice, {"examples": each["examples"]}, index)


def _strong_phrases(audit: Audit) -> Iterator[Finding]:
    if audit.shortcuts is None and (strongest := audit.strong_phrases[:STRONG_PHRASES]):
        listed = [
            f"{quoted(e['text'])} turns {percent(e['overrides'])} to {name(e['label'])}" for e in strongest
        ]
        text = f"Some phrases override the rest of a text. Inserted into other texts, {joined(listed)}."
        advice = "Check that each is real evidence. With true labels, the audit tests that."
        first = [position for each in strongest for position in each["examples"][:4]]
        examples = dict.fromkeys(chain(first, *(each["examples"] for each in strongest)))
        others = dict.fromkeys(chain.from_iterable(each["other_ids"] for each in strongest))
        yield _finding(
            "strong_phrases", text, advice, {"examples": list(examples), "other_ids": list(others)}
        )


def _slices(audit: Audit) -> _Weighed:
    told = {position for each in audit.shortcuts or () for position in each["examples"]}
    errors = set(audit.errors or ())
    new = ((n, s) for n, s in enumerate(audit.slices or ()) if not _is_told(s, told, errors))
    for index, each in islice(new, _SLICES):
        text = (
            f"The model is right on only {percent(each['accuracy'])} of the {counted(each['rows'], 'row')} "
            f"{_described(each)}, against {percent(each['others'])} of the others."
        )
        advice = "Check the labels of these rows, and add more like them to the training data."
        stake = each["rows"] * (each["others"] - each["accuracy"])
        yield stake, _finding("slice", text, advice, {"examples": each["examples"]}, index)


def _is_told(each: Slice, told: set[int], errors: set[int]) -> bool:
    """Returns whether a slice by phrase only repeats a shortcut."""
    wrong = errors.intersection(each["examples"])
    return each["column"] == "phrase" and 2 * len(told & wrong) > len(wrong)


def _described(each: Slice) -> str:
    by_kind = {"phrase": f"with {quoted(each['value'])}", "length": f"of {name(each['value'])}"}
    return by_kind.get(each["column"], f"whose {name(each['column'])} is {quoted(each['value'])}")


def _confusion(audit: Audit, rows: AuditedRows) -> _Weighed:
    count, true, given = commonest_error(table := audit.confusion or {})
    if count < LEAST_CONFUSED:
        return
    opposite = table.get(given, {}).get(true, 0)
    among = f"{count:,} of the {counted(sum(table[true].values()), name(true) + ' row')}"
    if true == NO_LABEL:
        text = (
            f"The commonest error is to add {name(given)}, which the model does on {counted(count, 'row')}."
        )
    elif given == NO_LABEL:
        text = f"The commonest error is to miss {name(true)}, which the model does on {among}."
    else:
        text = (
            f"The commonest error is to take {name(true)} for {name(given)}, which the model does on "
            f"{among}. It makes the opposite error on {opposite:,}."
        )
    advice = "Read the words behind these errors, and add training rows that use them with the right label."
    cell = rows.errors_among(np.flatnonzero(in_cell(rows, rows.predictions, true, given)))
    yield count - opposite, _finding("confusion", text, advice, rows.held(cell))


def _calibration(audit: Audit, rows: AuditedRows) -> _Weighed:
    if (scores := audit.calibration) is None or audit.accuracy is None:
        return
    gap = scores["confidence"] - scores["accuracy"]
    if gap >= max(LEAST_GAP, audit.accuracy["high"] - audit.accuracy["mean"]):
        text = (
            f"The model is too sure of itself: its mean confidence is {percent(scores['confidence'])}, "
            f"but it is right {percent(scores['accuracy'])} of the time."
        )
        advice = wording.deferral(scores) or "Do not read its probabilities as chances of being right."
        yield gap * audit.labelled, _finding("calibration", text, advice, rows.held(rows.errors))


def _brittleness(audit: Audit) -> _Weighed:
    for index, each in enumerate(audit.brittleness):
        if (share := each["share"]) and share["low"] >= LEAST_BRITTLE and each["changed"] > 1:
            text = (
                f"{percent(share['mean'])} of predictions change when {each['description']} "
                f"({each['changed']:,} of {counted(each['rows'], 'row')} tried)."
            )
            examples: Members = {"examples": [edited["example"] for edited in each["edited"]]}
            finding = _finding("brittleness", text, _ADVICE_FOR_EDITS[each["edit"]], examples, index)
            yield share["mean"] * each["applies"], finding


def _suspects(audit: Audit) -> _Weighed:
    if audit.suspects:
        text = (
            f"{counted(len(audit.suspects), 'label')} may be wrong. {wording.suspects(audit)} Some "
            "of them will be the model's own mistakes."
        )
        advice = (
            "Save the audit as .csv, and check those labels before you train on them or trust the accuracy."
        )
        stake = len(audit.suspects) / 2  # a model errs with confidence too, so not all of them are at stake
        yield (
            stake,
            _finding(
                "suspect_labels", text, advice, {"examples": [each["example"] for each in audit.suspects]}
            ),
        )
