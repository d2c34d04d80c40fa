"""Runs an audit's jobs in blocks, here or on a cluster, and keeps them so that a stopped run resumes."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from whyword.attribution.blocks import MOST_FAILED_CALLS
from whyword.attribution.settings import Settings
from whyword.diagnosis import jobs
from whyword.diagnosis.jobs import Job, Question, Result
from whyword.errors import FUNCTION_FAILED, InputError
from whyword.model.classifier import Classifier
from whyword.runs import rechecks
from whyword.runs.checkpoint import Checkpoint, load_in_job
from whyword.runs.cluster import Failure, Pool
from whyword.runs.work_file import WorkFile

Progress = Callable[[str, int, int], None]  # the stage, its texts that are done, and all of its texts

# A stopped run loses at most one block.
_CHARACTERS_IN_A_BLOCK: dict[Job, int] = {jobs.predict: 64_000, jobs.explain: 1000}
_LEAST_CHARACTERS_FOR_A_TEXT = 64
_TO_RESUME = "With --output, the same command resumes there."


@dataclass
class Memory:
    """The results of finished blocks, each under a digest of its model, its settings and its texts."""

    file: WorkFile | None = None
    known: dict[str, list[Result]] = field(default_factory=dict)
    code: dict[str, str | None] = field(default_factory=dict)  # a digest of the model's code, for each block

    def __post_init__(self) -> None:
        for line in self.file.lines() if self.file else ():
            self.known[line["block"]], self.code[line["block"]] = line["results"], line.get("code")

    def keep(self, key: str, code: str | None, results: list[Result]) -> None:
        if self.file:
            self.file.append({"block": key, "code": code, "results": results})


@dataclass(frozen=True)
class Calls:
    """One model's jobs. `checkpoint` names the model for the workers of `pool`, and for `memory`."""

    classifier: Classifier
    settings: Settings
    checkpoint: Checkpoint = field(default_factory=lambda: Checkpoint(""))
    pool: Pool = field(default_factory=Pool)
    memory: Memory = field(default_factory=Memory)
    progress: Progress = lambda stage, done, total: None

    def run(self, stage: str, job: Job, questions: Sequence[Question]) -> list[Result]:
        """Returns a result for each question. Every run makes the same blocks, and so the same results."""
        blocks = {self._key(job, block): block for block in _blocks(dict.fromkeys(questions), job)}
        # An edit of a model's code may change only a few rows, so nothing from before it is used.
        kept = {key: self.memory.known[key] for key in blocks if key in self.memory.known}
        found = {key: results for key, results in kept.items() if self.memory.code[key] in (None, self._code)}
        if found and self.checkpoint.is_object:
            self._ask_again(job, [list(zip(blocks[key], found[key], strict=True)) for key in found])
        total, done = sum(map(len, blocks.values())), sum(map(len, found.values()))
        if done < total:
            self.progress(stage, done, total)
        left = [key for key in blocks if key not in found]
        for key, results in zip(left, self._results(job, [blocks[key] for key in left]), strict=True):
            if not _function_failures(results):  # a resumed run tries those again
                self.memory.keep(key, self._code, results)
            found[key], done = results, done + len(results)
            self.progress(stage, done, total)
        answers = {q: result for key in blocks for q, result in zip(blocks[key], found[key], strict=True)}
        return [answers[question] for question in questions]

    @cached_property
    def _code(self) -> str | None:
        return self.checkpoint.code()

    def _ask_again(self, job: Job, blocks: Sequence[Sequence[tuple[Question, Result]]]) -> None:
        """Raises InputError unless the model still gives what was kept: some predictions from each block."""
        answered = [[(q, result["value"]) for q, result in block if "value" in result] for block in blocks]
        each = -(-rechecks.ROWS // len(blocks))
        kept = [pair for block in answered for pair in rechecks.spread(block, each)]
        kept = kept if job is jobs.predict else kept[:1]  # an explanation takes many calls
        results = job(self.classifier, self.settings, [question for question, _ in kept])
        now = (InputError(r["error"]) if "error" in r else r["value"] for r in results)
        rechecks.require_unchanged(self.classifier, zip((value for _, value in kept), now, strict=True))

    def _results(self, job: Job, blocks: Sequence[Sequence[Question]]) -> Iterator[list[Result]]:
        if self.pool.client is None:
            yield from (job(self.classifier, self.settings, block) for block in blocks)
            return
        for results in self.pool.run(
            partial(_in_job, self.checkpoint, job, self.settings, b) for b in blocks
        ):
            if isinstance(results, Failure):
                raise InputError(f"A worker failed. {results.message} {_TO_RESUME}")
            yield results

    def _key(self, job: Job, block: Sequence[Question]) -> str:
        model, settings = self.checkpoint, self.settings
        described = (
            model.name,
            model.digest,
            job.__name__,
            repr(settings.method),
            settings.long or self.classifier.task.long,
            settings.seed,
            *filter(None, [self.classifier.max_tokens]),  # a result tells which part of a text was read
        )
        return hashlib.sha256(json.dumps([described, block]).encode()).hexdigest()


def _in_job(checkpoint: Checkpoint, job: Job, settings: Settings, block: Sequence[Question]) -> list[Result]:
    return job(load_in_job(checkpoint), settings, block)


def _blocks(questions: Iterable[Question], job: Job) -> Iterator[list[Question]]:
    block, size = [], 0
    for question in questions:
        block.append(question)
        size += max(sum(map(len, question.example.texts)), _LEAST_CHARACTERS_FOR_A_TEXT)
        if size >= _CHARACTERS_IN_A_BLOCK[job]:
            yield block
            block, size = [], 0
    if block:
        yield block


def _function_failures(results: Sequence[Result]) -> int:
    """Counts the texts on which a user's function failed. Raises InputError if many follow one another."""
    count = in_a_row = 0
    for result in results:
        failed = FUNCTION_FAILED in result.get("error", "")
        count, in_a_row = count + failed, in_a_row + 1 if failed else 0
        if in_a_row == MOST_FAILED_CALLS:
            raise InputError(
                f"{result['error']} The audit stopped after {in_a_row} such texts in a row. {_TO_RESUME}"
            )
    return count
