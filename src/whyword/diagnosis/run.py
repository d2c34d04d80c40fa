"""Runs the checks of an audit in turn, and gathers their results into its record."""

from dataclasses import replace

import numpy as np

from whyword.attribution.blocks import require_reader_of_lists
from whyword.attribution.tally import Tally
from whyword.data.example import Dataset
from whyword.diagnosis.answers_run import run_on_answers
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.checks import errors
from whyword.diagnosis.checks.brittleness import brittleness
from whyword.diagnosis.checks.retests import Retests
from whyword.diagnosis.checks.slices import weak_slices
from whyword.diagnosis.checks.suspects import suspects
from whyword.diagnosis.checks.training_rows import traced
from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.labelling import Labelled, second_outputs, training_labelled, with_columns_as_labels
from whyword.diagnosis.model import AuditedModel
from whyword.diagnosis.prompt.answers import answers_of
from whyword.diagnosis.prompt.instructions import Prompts
from whyword.diagnosis.prompt.search import audit_prompt
from whyword.diagnosis.report import details
from whyword.diagnosis.report.findings import findings, vary_examples
from whyword.diagnosis.report.omissions import left_out
from whyword.diagnosis.report.prompt_findings import left_out_of_prompt
from whyword.diagnosis.report.versus_finding import versus_finding
from whyword.diagnosis.request import AuditRequest
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.shortcuts.evidence import evidence, misled_by, overridden_under
from whyword.diagnosis.shortcuts.search import find_shortcuts
from whyword.diagnosis.statistics import drawn, share_of
from whyword.errors import InputError
from whyword.influences.gradients import why_no_influence
from whyword.model.classifier import Classifier
from whyword.records.audit import Audit
from whyword.records.text_digests import text_digest


def run(request: AuditRequest, calls: Calls, second_calls: Calls | None) -> Audit:
    if calls.classifier.traits.writes or request.prompt_only:
        return run_on_answers(request, calls, second_calls is not None)
    head, seed, prompts = calls.head, request.settings.seed, Prompts.of(calls.classifier)
    data = with_columns_as_labels(request.data, head)
    _require_usable(request, data, calls.classifier, has_versus=second_calls is not None)
    tally = Tally.of(data)
    labelled = Labelled.of(data.examples, head, request.labels, tally)
    training = training_labelled(request.training, labelled, head, request.labels, tally)
    models = [AuditedModel(calls, range(len(head.labels)), tally)]
    if second_calls:
        outputs = second_outputs(head, second_calls.head, labelled)
        models.append(AuditedModel(second_calls, outputs, tally, is_second=True))
    tally.notes += dict.fromkeys(note for model in models for note in model.explainer.warnings)

    sample = drawn(np.arange(len(data.examples)), request.limit or len(data.examples), seed, "limit")
    rows = AuditedRows(labelled[sample], models[0], tally, seed)
    pairing, has_labels = Pairing(rows, models[1]) if second_calls else None, rows.labelled.any()
    cells = errors.cells(rows) if has_labels else {}
    details.show_samples(rows, cells.values(), pairing)
    tested = audit_prompt(answers_of(rows, rows.model, rows.predictions), seed) if any(prompts) else None
    found = find_shortcuts(rows)
    overridden = overridden_under(pairing, [*found.shortcuts, *found.strong]) if pairing else {}
    proved, strong = evidence(rows, found, training, overridden)
    causes = [pull.candidate.phrase for pull in found.shortcuts]
    slices, tried = weak_slices(rows, request.slice_columns, causes) if has_labels else ([], {})
    excused = [row for pull in found.shortcuts for row in misled_by(pull, rows)]
    doubted, doubted_ids = suspects(rows, excused) if has_labels else (None, None)
    edits = brittleness(rows)
    trace = traced(rows, training, tally)
    versus = pairing.summary(causes) if pairing else None
    rows.regroup()

    audit = Audit(
        model=calls.classifier.name,
        data=data.name,
        method=rows.model.explainer.spec,
        seed=seed,
        examples=len(rows),
        labelled=int(rows.labelled.sum()),
        labels=list(head.labels),
        multi_label=rows.predictions.multi_label,
        skipped=dict(tally.skipped),
        warnings=tally.warnings(),
        left_out=[],
        findings=[],
        accuracy=share_of(~rows.wrong[rows.labelled]),
        classes=errors.classes(rows) if has_labels else None,
        predictions=dict(zip(head.labels, rows.predictions.chosen.sum(axis=0).tolist(), strict=True)),
        confusion=errors.confusion(rows, cells) if has_labels else None,
        calibration=errors.calibration(rows) if has_labels else None,
        errors=rows.held(rows.errors)["examples"] if has_labels else None,
        shortcuts=proved if has_labels else None,
        strong_phrases=strong,
        slices=[each for each, _ in slices] if has_labels else None,
        tried={"shortcuts": {"tested": found.tested, "passed": len(proved)}, **tried} if has_labels else {},
        brittleness=[each for each, _ in edits],
        suspect_labels=doubted_ids,
        suspects=doubted,
        versus=versus,
        details=details.details(rows, pairing, trace.teachers),
        row_digests=sorted({text_digest(example.texts) for example in data.examples}),
        training=trace.suspects,
        instructions=tested.instructions if tested else None,
        prompt=tested.prompt if tested else None,
        extra={"kept_columns": request.kept_columns} if request.kept_columns else {},
    )
    ordered = findings(audit, rows)
    if pairing and versus:
        retests = Retests(audit, pairing, found, overridden, slices, edits, excused, tested)
        versus["findings"] = list(map(retests.status_of, ordered))
        ordered.insert(0, versus_finding(audit, versus, pairing))
    vary_examples(ordered)
    omitted = [
        *left_out(audit, request, rows, models, found.unhosted),
        *left_out_of_prompt(audit),
        *trace.left_out,
    ]
    return replace(audit, findings=ordered, left_out=omitted)


def _require_usable(request: AuditRequest, data: Dataset, model: Classifier, has_versus: bool) -> None:
    if listed := next((example for example in data.examples if example.is_list), None):
        require_reader_of_lists(model, data.name)
        raise InputError(
            f"Row {listed.id!r} holds documents or messages, and the checks of a classifier edit plain "
            "texts. Use --prompt-only, or audit a model that writes answers."
        )
    has_instructions = bool(Prompts.of(model).instructions())
    request.gates.require_checks(classes=True, versus=has_versus, instructions=has_instructions, log=False)
    if request.gates.saves_training_suspects and (reason := why_no_influence(model)):
        raise InputError(f"--suspects cannot be written. {reason}")
    request.gates.require_labels(any(example.is_labelled for example in data.examples))
