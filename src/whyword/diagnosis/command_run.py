"""Runs the audit of a command line, here or on a cluster, into outputs that can be resumed."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from whyword.data.spellings import label_key
from whyword.diagnosis.calls import Calls, Memory, Progress
from whyword.diagnosis.model import deciding_head
from whyword.diagnosis.request import Request
from whyword.diagnosis.run import run
from whyword.errors import InputError, listed
from whyword.evaluation.command_run import save_keeping_work
from whyword.model.classifier import Classifier
from whyword.records.audit import Audit
from whyword.runs import cluster, work_file
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.rechecks import ChangedModelError

_OF_ONE_MODEL = "revision", "subfolder", "tokenizer"  # the second model takes the first one's other flags


@dataclass(frozen=True)
class CommandRun:
    request: Request
    model: Checkpoint
    versus: str | None
    workers: int | None
    scheduler: str | None
    needs_labels: str | None = None  # the flag or the output that cannot do without true labels

    def finish(
        self, outputs: Sequence[Path], overwrite: bool, progress: Progress, resuming: Callable[[int], None]
    ) -> Audit:
        """Returns the audit, after saving it. `resuming` is told how many results a stopped run left."""
        with ExitStack() as stack:
            work = stack.enter_context(work_file.beside(outputs[0])) if outputs else None
            if work:
                if not overwrite:
                    work.require_journal()
                work.start({"command": "audit"}, overwrite)
            if known := (memory := Memory(work)).known:
                resuming(sum(map(len, known.values())))
            loaded = [(checkpoint, checkpoint.load()) for checkpoint in self._checkpoints()]
            for _, classifier in loaded:
                deciding_head(classifier)
            _require_names_to_keep_their_meaning(*(classifier for _, classifier in loaded))
            if self.needs_labels and not self.request.for_model(deciding_head(loaded[0][1])).has_labels:
                raise InputError(
                    f"{self.needs_labels} needs true labels, and the data has none. Name them with "
                    "--label-column."
                )
            pool = stack.enter_context(cluster.pool(self.workers, self.scheduler))
            named = [(replace(c, digest=m.digest() if work or pool.client else ""), m) for c, m in loaded]

            def audited(memory: Memory) -> Audit:
                settings = self.request.settings
                first, *second = (Calls(m, settings, c, pool, memory, progress) for c, m in named)
                return run(self.request, first, next(iter(second), None))

            try:
                audit = audited(memory)
            except ChangedModelError:
                if not (overwrite and work):
                    raise
                work.start_again()
                audit = audited(Memory(work))
            for output in outputs:
                save_keeping_work(audit, output, overwrite)
            if work:
                work.discard()
            return audit

    def _checkpoints(self) -> list[Checkpoint]:
        shared = tuple(pair for pair in self.model.keywords if pair[0] not in _OF_ONE_MODEL)
        return [self.model, *([] if self.versus is None else [Checkpoint(self.versus, keywords=shared)])]


def _require_names_to_keep_their_meaning(first: Classifier, second: Classifier | None = None) -> None:
    """Refuses --class names that would rename the second model's labels by a guess at their order."""
    if second is None or not (own := second.task.own_labels):
        return
    theirs, ours, given = (
        [label_key(n) for n in names] for names in (own, first.task.own_labels, second.labels)
    )
    is_crossed = any(name in ours and ours.index(name) != index for index, name in enumerate(theirs))
    if theirs != given and (is_crossed or not ours):
        raise InputError(
            f"--class would rename the second model's labels, whose order is {listed(own)}, and that may "
            "swap them. Give --class the names that this model uses."
        )
