"""Runs an audit's jobs in blocks, here or on a cluster, and keeps them so that a stopped run resumes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from typing import Any

from whyword.attribution.settings import Settings
from whyword.diagnosis import jobs
from whyword.diagnosis.jobs import Asked, Job, Result
from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.model.head import Head
from whyword.runs import rechecks
from whyword.runs.blocks import characters, cut
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.fingerprints import fingerprint
from whyword.runs.runner import MOST_FAILED_CALLS, Runner
from whyword.runs.work_file import WorkFile

# A stopped run loses at most one block.
_CHARACTERS_IN_A_BLOCK: dict[Job[Any], int] = {
    jobs.predict: 64_000,
    jobs.explain: 1000,
    jobs.choose: 16_000,
    jobs.write: 2000,
}


@dataclass
class Calls:
    """One model's jobs. `checkpoint` names the model for the runner's workers, and in the kept `work`."""

    classifier: Classifier
    settings: Settings
    checkpoint: Checkpoint = field(default_factory=lambda: Checkpoint(""))
    work: WorkFile = field(default_factory=lambda: WorkFile(Runner()))

    @cached_property
    def head(self) -> Head:
        """Raises InputError unless the model chooses labels for a whole text."""
        head, traits = self.classifier.head, self.classifier.traits
        if not (traits.labels_the_text and head and head.decides):
            raise InputError(
                "An audit needs a model that writes answers or chooses among labels for a whole text, and "
                f"{self.classifier.name} does not. Wrap it in a function that returns a probability for each "
                "of two or more classes."
            )
        return head

    def run(self, stage: str, job: Job[Asked], questions: Sequence[Asked]) -> list[Result]:
        """Returns a result for each question. Every run makes the same blocks, and so the same results."""
        distinct, runner = dict.fromkeys(questions), self.work.runner
        blocks = {
            fingerprint([self.described, job.__name__, block]): block
            for block in cut(distinct, lambda each: characters(each.texts), _CHARACTERS_IN_A_BLOCK[job])
        }
        kept = [dict(zip(blocks[k], self.work.kept[k], strict=True)) for k in blocks if k in self.work.kept]
        if kept and self.checkpoint.is_object:
            self._ask_again(job, kept)
        answers = {question: result for block in kept for question, result in block.items()}
        left = [key for key in blocks if key not in self.work.kept]
        ask = partial(job, self.classifier) if runner.is_inline else partial(self.checkpoint.call, job)
        asked = (partial(ask, self.settings, blocks[key]) for key in left)
        finished = runner.run(asked, lambda: len(answers), len(distinct), stage)
        for results, key in zip(finished, left, strict=True):
            if not _has_failed_calls(results):  # a resumed run tries those again
                self.work.keep({key: results})
            answers.update(zip(blocks[key], results, strict=True))
        return [answers[question] for question in questions]

    @cached_property
    def described(self) -> list[object]:
        """What decides a result, apart from the job and its question."""
        model, settings = self.checkpoint, self.settings
        return [
            model.name,
            model.digest,
            model.code(),  # an edit may change only a few rows, so nothing from before it is used
            self.classifier.max_tokens,  # a result tells which part of a text was read
            repr(settings.method),
            settings.long or self.classifier.task.long,
            settings.seed,
        ]

    def _ask_again(self, job: Job[Asked], blocks: Sequence[dict[Asked, Result]]) -> None:
        """Raises InputError unless the model still gives what was kept: some predictions from each block."""
        answered = [[(q, r["value"]) for q, r in block.items() if "value" in r] for block in blocks]
        each = -(-rechecks.ROWS // len(blocks))
        kept = [pair for block in answered for pair in rechecks.spread(block, each)]
        kept = kept[:1] if job is jobs.explain else kept  # an explanation takes many calls
        results = job(self.classifier, self.settings, [question for question, _ in kept])
        now = (InputError(r["error"]) if "error" in r else r["value"] for r in results)
        rechecks.require_unchanged(self.classifier, zip((value for _, value in kept), now, strict=True))


def _has_failed_calls(results: Sequence[Result]) -> bool:
    """Returns whether a user's function failed on some text. Raises InputError if it did on many in a row."""
    stretches = groupby(results, lambda result: result.get("is_outage", False))
    failures = [list(stretch) for has_failed, stretch in stretches if has_failed]
    if outage := next((each for each in failures if len(each) >= MOST_FAILED_CALLS), None):
        raise InputError(
            f"{outage[MOST_FAILED_CALLS - 1]['error']} The audit stopped after {MOST_FAILED_CALLS} such "
            "texts in a row. With --output, the same command resumes there."
        )
    return bool(failures)
