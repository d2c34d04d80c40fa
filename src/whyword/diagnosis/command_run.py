"""Runs the audit of a command line, here or on a cluster, into outputs that can be resumed."""

from whyword.data.spellings import label_key
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.request import AuditRequest
from whyword.diagnosis.run import run
from whyword.errors import InputError, listed
from whyword.model.classifier import Classifier
from whyword.records.audit import Audit
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.runner import Runner
from whyword.runs.work_file import WorkFile


def run_audit(runner: Runner, request: AuditRequest, model: Checkpoint, versus: str | None) -> Audit:
    """Returns the audit, after saving it."""
    work = WorkFile(runner)
    work.resume(lambda: {"command": "audit"})  # each block's key describes its model and its settings
    loaded = map(runner.load, [model] if versus is None else [model, model.beside(versus)])
    first, *others = (Calls(classifier, request.settings, each, work) for each, classifier in loaded)
    if second := next(iter(others), None):
        _require_names_to_keep_their_meaning(first.classifier, second.classifier)
    return work.finish(lambda: run(request, first, second))


def _require_names_to_keep_their_meaning(first: Classifier, second: Classifier) -> None:
    """Refuses --class names that would rename the second model's labels by a guess at their order."""
    original = second.task.own_labels
    theirs, ours, given = (
        [label_key(n) for n in names] for names in (original, first.task.own_labels, second.labels)
    )
    is_crossed = any(name in ours and ours.index(name) != index for index, name in enumerate(theirs))
    if theirs and theirs != given and (is_crossed or not ours):
        raise InputError(
            f"--class would rename the second model's labels, whose order is {listed(original)}, and that "
            "may swap them. Give --class the names that this model uses."
        )
