"""Turns an audit's findings into changes of the training file, and says what each is for."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from whyword.data.example import Example
from whyword.diagnosis.checks.edits import EDITS
from whyword.errors import InputError, unknown
from whyword.model.classifier import Classifier
from whyword.model.head import Head
from whyword.model.tokens import Long
from whyword.records.audit import Audit
from whyword.records.audit_parts import Brittleness, Shortcut
from whyword.records.text_digests import text_digest
from whyword.render.audit.formatting import percent, quoted
from whyword.render.formatting import counted, one_line
from whyword.repair.additions import Additions, words_of
from whyword.repair.training_file import Copy, Labels, TrainingFile
from whyword.text.segments import texts_in

_LISTED = 6  # of the labels in one sentence
_REPAIRED = "shortcut", "brittleness", "versus", "training"  # the kinds of finding that are not left over


class Change(NamedTuple):
    """`subject` is the phrase or the edit's name. `rows` were added, or else relabelled."""

    kind: Literal["shortcut", "brittleness", "labels"]
    subject: str | None
    rows: int
    what: str
    why: str


@dataclass
class Plan:
    """`left` has the text of each finding that no change of the training rows answers."""

    relabelled: Mapping[int, Labels]
    copies: list[Copy] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def head_of(audit: Audit) -> Head:
    if audit.is_of_answers:
        raise InputError("This audit judges a model's answers, and a repair needs a classifier's. Give one.")
    return Head(tuple(audit.labels), "sigmoid" if audit.multi_label else "softmax")


def repairable(audit: Audit, skipped: Collection[str]) -> tuple[list[Shortcut], list[Brittleness]]:
    """Returns the audit's shortcuts and its findings of brittleness, without the `skipped` ones."""
    found = {finding["index"] for finding in audit.findings if finding["kind"] == "brittleness"}
    edits = [each for index, each in enumerate(audit.brittleness) if index in found]
    names = [*(each["text"] for each in audit.shortcuts or ()), *(each["edit"] for each in edits)]
    for name in skipped:
        if words_of(name) not in map(words_of, names):
            raise unknown("phrase or edit to skip", name, names or ["none"])
    keys = set(map(words_of, skipped))
    return (
        [each for each in audit.shortcuts or () if words_of(each["text"]) not in keys],
        [each for each in edits if words_of(each["edit"]) not in keys],
    )


def plan_for(
    audit: Audit,
    training: TrainingFile,
    relabelled: Mapping[int, Labels],
    skipped: Collection[str] = (),
    model: Classifier | None = None,
    long: Long = None,
    seed: int = 0,
) -> Plan:
    """Copies are made after the relabelling, so that they have the new labels."""
    plan, (shortcuts, edits) = Plan(relabelled), repairable(audit, skipped)
    rows = {
        at: replace(row, labels=relabelled[at]) if at in relabelled else row
        for at, row in training.examples.items()
        if row.is_labelled or at in relabelled or (audit.multi_label and row.label_columns)
    }
    audited = {*(audit.row_digests or ()), *(text_digest(texts_in(detail)) for detail in audit.details)}
    additions = Additions(rows, audited, seed, model, long)
    if not additions.originals:
        raise InputError(
            f"Every row of {training.name} was audited, so a repair could not be checked. Audit the model on "
            "rows that it was not trained on."
        )
    if shared := len(rows) - len(additions.originals):
        plan.warnings.append(
            f"Audited rows that {training.name} holds already: {shared:,}. They stay, and none is copied."
        )
    if audit.row_digests is None:
        plan.warnings.append(
            "This audit does not list all its rows, so only those that it shows are kept out."
        )
    if relabelled:
        moves = Counter(
            f"{_named(training.examples[at].labels)} to {_named(new)}" for at, new in relabelled.items()
        )
        what = f"Changed the label of {counted(len(relabelled), 'row')}: {_tally(moves)}."
        plan.changes.append(Change("labels", None, len(relabelled), what, "You filled in their new_label."))
    for shortcut in shortcuts:  # together they add about as many rows as the file has, at most
        met_in = (texts_in(audit.details[at]) for at in shortcut["examples"])
        copies = additions.with_phrase(shortcut["text"], met_in, len(rows) // len(shortcuts))
        plan.copies += copies
        plan.changes.append(_for_shortcut(shortcut, copies, additions.holders(shortcut["text"]), rows))
    for each in edits:
        if (edit := next((edit for edit in EDITS if edit.name == each["edit"]), None)) is None:
            raise InputError(
                f"The audit has the unknown edit {each['edit']!r}. Upgrade whyword, or --skip it."
            )
        copies, changed = additions.edited(edit)
        plan.copies += copies
        what = f"Added {counted(len(copies), 'row')} in which {edit.description}."
        what += (
            "" if changed is None else f" The edit changes the model's prediction for {changed:,} of them."
        )
        why = f"In the audit, it changed {each['changed']:,} of {counted(each['rows'], 'prediction')}."
        plan.changes.append(Change("brittleness", edit.name, len(copies), what, why))
    plan.left = [finding["text"] for finding in audit.findings if finding["kind"] not in _REPAIRED]
    return plan


def _for_shortcut(
    shortcut: Shortcut, copies: list[Copy], holders: list[int], rows: Mapping[int, Example]
) -> Change:
    def labels_of(positions: Iterable[int]) -> str:
        return _tally(Counter(_named(rows[at].labels) for at in positions))

    added = labels_of(copy.position for copy in copies)
    what = f"Added {counted(len(copies), 'row')} with {quoted(shortcut['text'])}{': ' * bool(added)}{added}."
    label = one_line(shortcut["label"])
    why = f"Inserting it turned {percent(shortcut['overrides'])} of other texts to {label}."
    why += f" The rows that had it: {labels_of(holders)}." if holders else " No row had it."
    return Change("shortcut", shortcut["text"], len(copies), what, why)


def _named(labels: Iterable[str]) -> str:
    return one_line(" + ".join(sorted(labels))) or "no label"


def _tally(counts: Counter[str]) -> str:
    shown = counts.most_common(_LISTED)
    others = counts.total() - sum(count for _, count in shown)
    return ", ".join(
        [*(f"{count:,} {name}" for name, count in shown), *([f"{others:,} others"] if others else [])]
    )
