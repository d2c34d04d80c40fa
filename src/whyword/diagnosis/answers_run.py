"""Audits what a model answers, apart from any classes: its prompts, and a log of its answers."""

from dataclasses import replace

import numpy as np

from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.labelling import Labelled, with_columns_as_labels
from whyword.diagnosis.logs.reading import is_log
from whyword.diagnosis.logs.run import audit_log
from whyword.diagnosis.prompt.answers import Answers
from whyword.diagnosis.prompt.instructions import Prompts
from whyword.diagnosis.prompt.search import MOST_ROWS, audit_prompt
from whyword.diagnosis.report.prompt_findings import left_out_of_prompt, prompt_findings
from whyword.diagnosis.request import AuditRequest
from whyword.diagnosis.statistics import drawn, share_of
from whyword.errors import InputError
from whyword.records.audit import Audit

_TRIED_ROWS = 10


def run_on_answers(request: AuditRequest, calls: Calls, has_versus: bool) -> Audit:
    has_instructions = bool(Prompts.of(calls.classifier).instructions())
    has_log = not request.prompt_only and is_log(request.data)
    if not (has_instructions or has_log):
        remedy = (
            " Or make it a classifier with --prompt and --class (prompt= and classes= in Python), or audit a "
            "log of documents or messages."
        )
        raise InputError(
            f"{calls.classifier.name} has no instruction to audit. Give a language model --system, or a "
            f"--prompt with sentences on other lines than {{text}}.{remedy * calls.classifier.traits.writes}"
        )
    if request.training is not None or has_versus:
        raise InputError(
            "--versus and --train-data need a model that chooses among labels, audited without "
            "--prompt-only. Drop them."
        )
    request.gates.require_checks(classes=False, versus=False, instructions=has_instructions, log=has_log)
    if not has_instructions:
        if request.gates.least_accuracy is not None or request.labels:
            raise InputError("The audit of a log reads no true labels. Drop --fail-under and --labels.")
        return audit_log(request, calls)
    prompts = _prompt_audit(request, calls, has_log)
    return _joined(audit_log(request, calls), prompts) if has_log else prompts


def _joined(log: Audit, prompts: Audit) -> Audit:
    """Returns a log's audit with the results for the prompts, whose findings follow those of steering."""
    steering = [each for each in log.findings if each["kind"] == "steering"]
    return replace(
        log,
        findings=[*steering, *prompts.findings, *log.findings[len(steering) :]],
        warnings=list(dict.fromkeys(log.warnings + prompts.warnings)),
        left_out=log.left_out + prompts.left_out,
        labelled=prompts.labelled,
        accuracy=prompts.accuracy,
        instructions=prompts.instructions,
        prompt=prompts.prompt,
    )


def _prompt_audit(request: AuditRequest, calls: Calls, has_log: bool) -> Audit:
    data, seed, tally = request.data, request.settings.seed, Tally.of(request.data)
    sample = drawn(np.arange(len(data.examples)), min(request.limit or MOST_ROWS, MOST_ROWS), seed, "limit")
    examples = [_with_id(data.examples[row], row) for row in sample.tolist()]
    answers = Answers(calls, examples, _truths(request, calls, examples, tally))
    judged = [row for row, truth in enumerate(answers.truths) if truth]
    request.gates.require_labels(bool(judged), has_log)
    tally.notes += calls.classifier.warnings
    first = judged or range(min(len(examples), _TRIED_ROWS))  # without labels, rows are asked only as needed
    answers.ask("Predicting", [answers.whole], first)
    if all(answers.answer(answers.whole, row) is None for row in first):
        error = answers.result(answers.whole, first[0])["error"]
        raise InputError(f"The model failed on every row that it got. Row {examples[first[0]].id!r}: {error}")
    tested = audit_prompt(answers, seed)

    asked = {row: answers.result(answers.whole, row) for row in answers.asked()}
    for row, result in asked.items():
        if "error" in result:
            tally.skip("unusable_text", f"Row {examples[row].id!r}: {result['error']}")
        for message in result.get("warnings", ()):
            tally.warn("The model warned", f"Row {examples[row].id!r}: {message}")
    answered = [row for row, result in asked.items() if "answer" in result]
    right = np.array([answers.is_right(answers.whole, row) for row in answered if answers.truths[row]])
    audit = Audit.of_answers(
        model=calls.classifier.name,
        data=data.name,
        method="",
        seed=seed,
        examples=len(answered),
        labelled=len(right),
        skipped=dict(tally.skipped),
        warnings=tally.warnings(),
        accuracy=share_of(right),
        instructions=tested.instructions,
        prompt=tested.prompt,
    )
    notes = list(left_out_of_prompt(audit))
    if len(asked) < len(data.examples):
        which = " that have true labels" * (0 < len(judged) < len(examples))
        notes.append(
            f"Of the {len(data.examples):,} rows, the prompt was tested on {len(asked):,} random ones{which}."
        )
    if not judged:
        notes.append(
            "The data has no true answers, so the audit tells what each instruction changes, but not whether "
            "that is for the better. If it has a column of them, name it with --label-column."
        )
    return replace(audit, findings=list(prompt_findings(audit)), left_out=notes)


def _with_id(example: Example, row: int) -> Example:
    return example if example.id is not None else replace(example, id=str(row))


def _truths(request: AuditRequest, calls: Calls, examples: list[Example], tally: Tally) -> list[list[str]]:
    """Returns each row's true answers. A classifier's are its own names for the labels."""
    if calls.classifier.traits.writes:
        named = ([request.labels.get(label, label) for label in e.as_written().labels] for e in examples)
        return [[label for label in labels if label.strip()] for labels in named]
    data = with_columns_as_labels(replace(request.data, examples=examples), calls.head)
    labelled = Labelled.of(data.examples, calls.head, request.labels, tally)
    truth = labelled.truth & labelled.known(False, tally)[:, None]
    return [[calls.head.labels[label] for label in np.flatnonzero(row)] for row in truth]
