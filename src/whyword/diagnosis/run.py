"""Runs the checks of an audit in turn, and gathers their results into its record."""

from collections import Counter
from dataclasses import replace

import numpy as np

from whyword.attribution.tally import Tally
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.checks import errors
from whyword.diagnosis.checks.brittleness import brittleness
from whyword.diagnosis.checks.slices import weak_slices
from whyword.diagnosis.checks.suspects import suspects
from whyword.diagnosis.checks.versus import Pairing
from whyword.diagnosis.labelling import Labelled, second_outputs, training_labelled
from whyword.diagnosis.model import Model, deciding_head
from whyword.diagnosis.phrases import Phrases
from whyword.diagnosis.report import details
from whyword.diagnosis.report.findings import findings
from whyword.diagnosis.report.omissions import left_out
from whyword.diagnosis.request import Request
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.shortcuts import search as shortcuts
from whyword.diagnosis.shortcuts.evidence import Evidence, overrides_under
from whyword.diagnosis.statistics import drawn, generator, share_of
from whyword.records.audit import Audit


def run(request: Request, calls: Calls, second_calls: Calls | None) -> Audit:
    request = request.for_model(head := deciding_head(calls.classifier))
    data, seed = request.data, request.settings.seed
    tally = Tally(Counter(data.skipped), list(data.notes))
    for failure in data.failures:
        tally.warn("Skipped", failure)
    labelled = Labelled.of(data.examples, head, request.labels, tally)
    training = (
        training_labelled(request.training, labelled, head, request.labels, tally)
        if request.training
        else None
    )
    model, second = Model(calls, range(len(head.labels)), tally), None
    if second_calls:
        outputs = second_outputs(head, deciding_head(second_calls.classifier), labelled)
        second = Model(second_calls, outputs, tally, is_second=True)
    tally.notes += dict.fromkeys(note for each in (model, second) if each for note in each.explainer.warnings)

    every = np.arange(len(data.examples))
    rows = _predicted(labelled[drawn(generator(seed, "limit"), every, request.limit or len(every))], model)
    phrases, has_labels = Phrases(rows.examples), bool(rows.labelled.any())
    pairing = Pairing(rows, second.predict_data(rows.examples)) if second else None
    found = shortcuts.find(rows, phrases, model, seed)
    evidence, pulls = Evidence(rows, phrases, training), [*found.shortcuts, *found.strong]
    later = iter(overrides_under(second, pairing.second, pulls) if second and pairing else ())
    proved = [evidence.shortcut(pull, next(later, None)) for pull in found.shortcuts]
    strong = [evidence.phrase(pull, next(later, None)) for pull in found.strong]
    causes = [pull.candidate.phrase for pull in found.shortcuts]
    slices, tried = weak_slices(rows, phrases, request.columns, causes) if has_labels else (None, {})
    doubted, doubted_ids = (
        suspects(rows, evidence.explained_by(found.shortcuts)) if has_labels else (None, None)
    )
    edits, cells = brittleness(rows, model, seed), errors.cells(rows) if has_labels else {}
    versus = pairing.summary(second.name, phrases, causes) if second and pairing else None
    wrong = details.show_samples(rows, cells.values(), pairing, seed)
    shown = details.details(rows, model, second, pairing)

    audit = Audit(
        model=model.name,
        data=data.name,
        method=model.explainer.spec,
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
        extra={"kept_columns": list(request.kept_columns)} if request.kept_columns else {},
    )
    omitted = left_out(audit, request, rows, [each for each in (model, second) if each], found.unhosted)
    return replace(audit, findings=findings(audit, errors.majority(rows)), left_out=list(omitted))


def _predicted(data: Labelled, model: Model) -> Rows:
    """Predicts the rows, and keeps those that the model answers."""
    predictions = model.predict_data(data.examples)
    answered = np.flatnonzero(predictions.answered)
    data = data[answered]
    known = data.known(predictions.multi_label, model.tally)
    labels = deciding_head(model.calls.classifier).labels
    return Rows(data.examples, labels, data.truth & known[:, None], known, predictions[answered])
