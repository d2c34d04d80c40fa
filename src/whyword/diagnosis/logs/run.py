"""Runs the checks of a log in turn, and gathers their results into an audit's record."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whyword.attribution.explainer import Explainer
from whyword.attribution.tally import Tally
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.logs import slices
from whyword.diagnosis.logs.findings import findings
from whyword.diagnosis.logs.jobs import by_sentence
from whyword.diagnosis.logs.rows import JudgedRows
from whyword.diagnosis.logs.steering import find_steering
from whyword.diagnosis.request import AuditRequest
from whyword.records.audit import Audit
from whyword.records.log_parts import Log

_WORST_ANSWERS = 50
_SLICES_WITH_EVIDENCE, _ANSWERS_FOR_A_FINDING = 10, 3
_NAMED_FAILURES = 20


def audit_log(request: AuditRequest, calls: Calls) -> Audit:
    explainer, tally = Explainer(calls.classifier, by_sentence(request.settings)), Tally.of(request.data)
    tally.notes += explainer.warnings
    rows = JudgedRows(request, calls, tally)
    weak, tried = slices.unsourced_slices(rows, request.slice_columns)
    steering = find_steering(rows)

    evidence = {"unsourced": rows.show(rows.worst[:_WORST_ANSWERS])}
    for index, (_, members) in enumerate(weak[:_SLICES_WITH_EVIDENCE]):
        worst = rows.worst[np.isin(rows.worst, members)]
        evidence[f"slice-{index}"] = rows.show(worst[:_ANSWERS_FOR_A_FINDING])
    for index, (_, followers) in enumerate(steering.passages or ()):
        evidence[f"steering-{index}"] = rows.show(followers[:_ANSWERS_FOR_A_FINDING])
    positions = rows.positions()
    log = Log(
        sentences=rows.sentences,
        unsourced_sentences=rows.unsourced_sentences,
        untested_sentences=rows.untested_sentences,
        written=rows.written,
        documents=sum(each["rows"] for each in positions),
        in_vain=sum(each["rows"] - each["used"] for each in positions),
        positions=positions,
        failures=rows.failures,
        answers=list(rows.shown()),
        evidence=evidence,
    )
    audit = Audit.of_answers(
        model=calls.classifier.name,
        data=request.data.name,
        method=explainer.spec,
        seed=rows.seed,
        examples=len(rows),
        skipped=dict(tally.skipped),
        warnings=tally.warnings(),
        left_out=[*_left_out(request, rows), *steering.left_out],
        unsourced=[rows[at].id for at in rows.worst],
        steering=None if steering.passages is None else [each for each, _ in steering.passages],
        log=log,
        slices=[each for each, _ in weak],
        tried={**tried, "steering": steering.tried},
        extra={"kept_columns": request.kept_columns} if request.kept_columns else {},
    )
    return replace(audit, findings=findings(audit, log))


def _left_out(request: AuditRequest, rows: JudgedRows) -> Iterator[str]:
    yield from rows.failures[:_NAMED_FAILURES]
    if (more := len(rows.failures) - _NAMED_FAILURES) > 0:
        yield f"The JSON record names {more:,} more rows that failed, under log.failures."
    if request.limit and request.limit < (total := len(request.data.examples)):
        yield f"Of {total:,} rows, {request.limit:,} were drawn at random."
    if rows.written:
        yield (
            f"The log has no answer for {rows.written:,} of its rows, so the model's own were audited there. "
            "If a column holds the answers, name it with --answer-column."
        )
    if rows.untested_sentences:
        yield (
            f"Of {rows.sentences:,} sentences, {rows.untested_sentences:,} could not be tested. They do not "
            "count as unsourced, and their rows' documents are not counted."
        )
    if len(rows) > slices.MOST_ROWS:
        yield f"Slices were sought among {slices.MOST_ROWS:,} rows, drawn at random."
