"""Runs the checks of an audit in turn, and gathers their results into its record."""

from dataclasses import replace

import numpy as np

from whyword.attribution.tally import Tally
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.checks import errors
from whyword.diagnosis.checks.brittleness import brittleness
from whyword.diagnosis.checks.slices import weak_slices
from whyword.diagnosis.checks.suspects import suspects
from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.labelling import Labelled, second_outputs, training_labelled, with_columns_as_labels
from whyword.diagnosis.model import AuditedModel
from whyword.diagnosis.report import details
from whyword.diagnosis.report.findings import findings
from whyword.diagnosis.report.omissions import left_out
from whyword.diagnosis.request import AuditRequest
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.shortcuts.evidence import evidence, misled_by
from whyword.diagnosis.shortcuts.search import find_shortcuts
from whyword.diagnosis.statistics import drawn, share_of
from whyword.errors import InputError
from whyword.records.audit import Audit


def run(
    request: AuditRequest, calls: Calls, second_calls: Calls | None, needs_labels: str | None = None
) -> Audit:
    """`needs_labels` names a flag or an output that cannot do without true labels."""
    head, seed = calls.head, request.settings.seed
    data = with_columns_as_labels(request.data, head)
    if needs_labels and not any(example.is_labelled for example in data.examples):
        raise InputError(
            f"{needs_labels} needs true labels, and the data has none. Name them with --label-column."
        )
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
    found = find_shortcuts(rows)
    proved, strong = evidence(rows, found, training, pairing)
    causes = [pull.candidate.phrase for pull in found.shortcuts]
    slices, tried = weak_slices(rows, request.slice_columns, causes) if has_labels else (None, {})
    excused = [row for pull in found.shortcuts for row in misled_by(pull, rows)]
    doubted, doubted_ids = suspects(rows, excused) if has_labels else (None, None)
    edits, cells = brittleness(rows), errors.cells(rows) if has_labels else {}
    versus = pairing.summary(causes) if pairing else None
    wrong = details.show_samples(rows, cells.values(), pairing)
    shown = details.details(rows, pairing)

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
        errors=wrong if has_labels else None,
        shortcuts=proved if has_labels else None,
        strong_phrases=strong,
        slices=slices,
        tried={"shortcuts": {"tested": found.tested, "passed": len(proved)}, **tried} if has_labels else {},
        brittleness=edits,
        suspect_labels=doubted_ids,
        suspects=doubted,
        versus=versus,
        details=shown,
        extra={"kept_columns": request.kept_columns} if request.kept_columns else {},
    )
    omitted = list(left_out(audit, request, rows, models, found.unhosted))
    return replace(audit, findings=findings(audit, rows), left_out=omitted)
