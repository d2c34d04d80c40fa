"""Runs the audit of a command line, here or on a cluster, into outputs that can be resumed."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from whyword.attribution import cluster
from whyword.attribution.checkpoint import Checkpoint
from whyword.diagnosis.calls import Calls, Memory, Progress
from whyword.diagnosis.model import deciding_head
from whyword.diagnosis.request import Request
from whyword.diagnosis.run import run
from whyword.evaluation import work_file
from whyword.evaluation.command_run import save_keeping_work
from whyword.records.audit import Audit

_OF_ONE_MODEL = "revision", "subfolder", "tokenizer"  # the second model takes the first one's other flags


@dataclass(frozen=True)
class CommandRun:
    request: Request
    model: Checkpoint
    versus: str | None
    workers: int | None
    scheduler: str | None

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
            memory = Memory(work)
            if memory.known:
                resuming(sum(map(len, memory.known.values())))
            loaded = [(checkpoint, checkpoint.load()) for checkpoint in self._checkpoints()]
            for _, classifier in loaded:
                deciding_head(classifier)
            pool = stack.enter_context(cluster.pool(self.workers, self.scheduler))
            first, *second = (
                Calls(
                    classifier,
                    self.request.settings,
                    replace(checkpoint, digest=classifier.digest() if work or pool.client else ""),
                    pool,
                    memory,
                    progress,
                )
                for checkpoint, classifier in loaded
            )
            audit = run(self.request, first, next(iter(second), None))
            for output in outputs:
                save_keeping_work(audit, output, overwrite)
            if work:
                work.discard()
            return audit

    def _checkpoints(self) -> list[Checkpoint]:
        shared = tuple(pair for pair in self.model.keywords if pair[0] not in _OF_ONE_MODEL)
        return [self.model, *([] if self.versus is None else [Checkpoint(self.versus, keywords=shared)])]
