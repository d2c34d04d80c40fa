"""Has the model give a verdict on each sentence of a log's answers, in blocks that a stopped run keeps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from whyword.attribution.explainer import Explainer
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.jobs import Result, failure
from whyword.diagnosis.statistics import Indices
from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.records.explanation import Explanation
from whyword.runs.blocks import cut
from whyword.runs.fingerprints import fingerprint
from whyword.runs.runner import MOST_FAILED_CALLS
from whyword.text.segments import Segment

_ROWS_IN_A_BLOCK = 8  # a stopped run loses at most one block


class Exchange(NamedTuple):
    """What a model is given, and any logged answer with the message that holds it."""

    segments: tuple[Segment, ...]
    answer: str | None
    reply: Segment | None

    def as_example(self) -> Example:
        return Example(segments=self.segments, answer=self.answer, reply=self.reply)


def by_sentence(settings: Settings) -> Settings:
    return replace(settings, unit="sentence", by_sentence=True)


def judge(classifier: Classifier, settings: Settings, exchanges: Sequence[Exchange]) -> list[Result]:
    """Each result has the `answer`, and its `sentences` with their verdicts and sources."""
    explainer = Explainer(classifier, by_sentence(settings))
    return [
        failure(each) if isinstance(each, InputError) else _verdicts(each, explainer.warnings)
        for each in explainer.many(map(Exchange.as_example, exchanges))
    ]


def judge_all(calls: Calls, examples: Sequence[Example], rows: Indices) -> Iterator[Result]:
    """Yields the result of `judge` for each of the rows. Unlike `Calls.run`, it holds one block at a time."""
    work, runner = calls.work, calls.work.runner

    def blocks() -> Iterator[tuple[str, list[Exchange]]]:
        exchanges = (Exchange(e.segments, e.answer, e.reply) for e in (examples[at] for at in rows))
        for block in cut(exchanges, lambda _: 1, _ROWS_IN_A_BLOCK):
            yield fingerprint([calls.described, "judge", block]), block

    done, failed_calls = sum(len(block) for key, block in blocks() if key in work.kept), 0
    ask = partial(judge, calls.classifier) if runner.is_inline else partial(calls.checkpoint.call, judge)
    left = (partial(ask, calls.settings, block) for key, block in blocks() if key not in work.kept)
    finished = runner.run(left, lambda: done, len(rows), "Explaining")
    for key, block in blocks():
        if key in work.kept:
            results = work.kept[key]
        else:
            results, done = next(finished), done + len(block)
            if not any(result.get("is_outage") for result in results):  # a resumed run tries those again
                work.keep({key: results})
        for result in results:
            failed_calls = failed_calls + 1 if result.get("is_outage") else 0
            if failed_calls == MOST_FAILED_CALLS:
                raise InputError(
                    f"{result['error']} The audit stopped after {MOST_FAILED_CALLS} such rows in a row. "
                    "With --output, the same command resumes there."
                )
            yield result
    next(finished, None)  # reports the last progress


def _verdicts(explanation: Explanation, of_the_model: Sequence[str]) -> Result:
    warnings = [message for message in explanation.warnings if message not in of_the_model]
    if all(each.verdict is None for each in explanation.sentences):
        return {"error": " ".join(["No sentence of its answer could be tested.", *warnings[-1:]])}
    places = [[unit.segment, unit.start, unit.end] for unit in explanation.units]
    sentences = [
        {
            "focus": list(each.focus),
            "verdict": each.verdict,
            "support": each.support,
            "sources": [places[source] for source in each.sources],
        }
        for each in explanation.sentences
    ]
    return {"answer": explanation.answer, "sentences": sentences, "warnings": warnings}
