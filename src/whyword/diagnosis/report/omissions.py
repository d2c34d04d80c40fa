"""Says which checks an audit could not run, and what it only sampled."""

from collections.abc import Iterator, Sequence

from whyword.diagnosis.checks import brittleness
from whyword.diagnosis.model import AuditedModel
from whyword.diagnosis.report import details
from whyword.diagnosis.request import AuditRequest
from whyword.diagnosis.rows import AuditedRows
from whyword.records.audit import Audit
from whyword.render.formatting import counted


def left_out(
    audit: Audit, request: AuditRequest, rows: AuditedRows, models: Sequence[AuditedModel], unhosted: int
) -> Iterator[str]:
    """`unhosted` counts the phrases that could not be inserted."""
    for model in models:
        if cut := sum(texts in model.truncated for texts in rows.texts):
            limit = model.classifier.max_tokens
            yield (
                f"{cut:,} of the {counted(len(rows), 'row')} were truncated to the "
                f"{'second ' * model.is_second}model's limit{f' of {limit:,} tokens' if limit else ''}, so "
                "the rest of their texts had no effect. --long window reads all of it."
            )
    if repeats := len(rows) - len(rows.copies.first):
        yield (
            f"{repeats:,} of the {counted(len(rows), 'row')} are copies or near-copies of others. The shares "
            "count every row, but as evidence for a shortcut, a slice or a change, each text counts once."
        )
    if request.limit and request.limit < (count := len(request.data.examples)):
        yield f"The audit covers {request.limit:,} of the {count:,} rows, drawn at random."
    if audit.accuracy is None:
        yield (
            "The data has no true labels, so accuracy, errors, calibration, shortcuts, weak slices and "
            "suspect labels are left out. If it has a column of labels, name it with --label-column."
        )
    if unhosted:
        yield (
            f"{counted(unhosted, 'phrase')} could not be tested, because too few rows are predicted "
            "otherwise to insert them into."
        )
    if any(each["applies"] > brittleness.MOST_ROWS for each in audit.brittleness):
        yield f"Each edit for brittleness was tried on at most {brittleness.MOST_ROWS} rows, drawn at random."
    explained = sum("explanation" in audit.details[position] for position in audit.errors or ())
    if explained < (errors := len(rows.errors)):
        yield f"{explained:,} of the {counted(errors, 'error')} are explained, the most confident first."
    if len(audit.details) < audit.examples:
        yield (
            f"Every row is counted, but the report holds the texts of only {len(audit.details):,}: those "
            f"that back a result, up to {details.MOST_ERRORS:,} of the most confident errors, and "
            f"{details.RANDOM_ROWS} rows drawn at random."
        )
