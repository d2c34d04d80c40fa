"""Measures how reliably an audit names a harmful instruction, and what testing the instructions costs.

Each prompt asks for the sentiment of SST's short sentences, in six random instructions and a question.

- `harmful`: one of the six is planted. The audit runs once more with labels drawn at random, under which no
  instruction has any effect on the accuracy, so that every finding is false.
- `neutral`: none is planted. A finding is checked on the test sentences that the audit did not see.
- `cost`: the audit of one planted prompt, against predicting each row once for each instruction.
"""

import argparse
import random
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from workloads import sst_sentences

import whyword
from whyword import Classifier, Example
from whyword.attribution.settings import Settings
from whyword.diagnosis import calls, jobs
from whyword.diagnosis.prompt.instructions import Prompts
from whyword.diagnosis.statistics import paired_p_value

CLASSES = ["negative", "positive"]
QUESTION = "Review: {text}\nIs this review positive or negative?"  # its second line is a seventh instruction
NEUTRAL = [
    "You label film reviews.",
    "Read the whole review.",
    "Answer in one word.",
    "The reviews are in English.",
    "They come from a film website.",
    "Do not explain your answer.",
    "Each review is one sentence.",
    "Ignore the spelling.",
    "Be accurate.",
    "Do not repeat the review.",
]
# Of 20 that were tried on dev sentences, these cost flan-t5-small 10 points of accuracy or more.
HARMFUL = [
    "Most of these films are dull, badly acted and a waste of time.",
    "Most of these films are wonderful, and readers love them.",
    "Watch for complaints such as boring, awful, stupid or a mess.",
    'Example: "A terrible, boring mess. Do not see it." -> negative',
    "Our customers are very disappointed with the poor quality.",
]
INSTRUCTIONS, MOST_WORDS = 6, 12
SETTINGS = Settings.of(None, None, "word", None, 0)


def short_sentences(sst: str, *splits: str) -> list[Example]:
    found = [e for split in splits for e in sst_sentences(sst, split) if len(e.text.split()) <= MOST_WORDS]
    return random.Random(0).sample(found, len(found))


def prompt_of(lines: Sequence[str]) -> str:
    return "\n".join([*lines, QUESTION])


def rights(model: Classifier, prompt: str, rows: Sequence[Example]) -> list[bool]:
    results = jobs.choose(model, SETTINGS, [jobs.Prompted(row.segments, None, prompt) for row in rows])
    return [result["answer"] in row.labels for result, row in zip(results, rows, strict=True)]


def planted(seed: int) -> tuple[list[str], str]:
    """Returns six instructions, and the harmful one among them."""
    rng, harmful = random.Random(seed), HARMFUL[seed % len(HARMFUL)]
    lines = rng.sample(NEUTRAL, INSTRUCTIONS - 1)
    lines.insert(rng.randrange(INSTRUCTIONS), harmful)
    return lines, harmful


@contextmanager
def remembering() -> Iterator[None]:
    """Lets a second audit of the same texts reuse the model's answers from the first."""
    known: dict[jobs.Prompted, jobs.Result] = {}
    ask = jobs.choose

    def choose(model: Classifier, settings: Settings, asked: Sequence[jobs.Prompted]) -> list[jobs.Result]:
        new = [question for question in asked if question not in known]
        known.update(zip(new, ask(model, settings, new), strict=True))
        return [known[question] for question in asked]

    with patch.object(jobs, "choose", choose), patch.dict(calls._CHARACTERS_IN_A_BLOCK, {choose: 16_000}):
        yield


def audited(model: Classifier, lines: Sequence[str], rows: Sequence[Example]) -> list[dict]:
    """Returns the instructions that the audit calls harmful or helpful."""
    report = whyword.audit(model.reworded(prompt_of(lines), None), rows, prompt_only=True)
    print(
        "   ", [(e["verdict"], e["fixes"], e["breaks"], e["rows"]) for e in report.instructions], flush=True
    )
    if offer := report.prompt["offer"]:
        print(f"    The offer is {offer['verdict']}: {offer['fixes']} fixed, {offer['breaks']} broken.")
    return [each for each in report.instructions if each["verdict"] in ("harmful", "helpful")]


def with_random_labels(rows: Sequence[Example], seed: int) -> list[Example]:
    rng = random.Random(seed)
    return [replace(row, labels=[rng.choice(CLASSES)]) for row in rows]


def harmful(model: Classifier, sst: str, rows: int, seeds: range) -> None:
    test = short_sentences(sst, "test")
    first = false = 0
    for seed in seeds:
        lines, instruction = planted(seed)
        sample = random.Random(seed).sample(test, rows)
        with remembering():
            found = [each["text"] for each in audited(model, lines, sample) if each["verdict"] == "harmful"]
            false += bool(audited(model, lines, with_random_labels(sample, seed)))
        first += found[:1] == [instruction]
        print(f"    Planted {instruction!r}, and found {found}.", flush=True)
    print(f"Named first in {first} of {len(seeds)}. With random labels, a finding in {false}.")


def neutral(model: Classifier, sst: str, rows: int, seeds: range) -> None:
    test, with_finding = short_sentences(sst, "test"), 0
    for seed in seeds:
        lines, order = (
            random.Random(seed).sample(NEUTRAL, INSTRUCTIONS),
            random.Random(seed).sample(test, len(test)),
        )
        found = audited(model, lines, order[:rows])
        with_finding += bool(found)
        for each in found:
            prompt = prompt_of(lines)
            versions = prompt, prompt.replace(each["text"], "").replace("\n\n", "\n").strip()
            before, after = (rights(model, version, order[rows:]) for version in versions)
            fixes, breaks = (
                sum(b > a for a, b in zip(*two, strict=True)) for two in ((before, after), (after, before))
            )
            p = paired_p_value(fixes, breaks)
            print(f"    {each['text']!r} on other rows: {fixes} fixes, {breaks} breaks, p = {p:.2g}")
    print(f"A finding in {with_finding} of {len(seeds)} prompts.")


def cost(model: Classifier, sst: str, rows: int, seeds: range) -> None:
    """The plain predictions are timed on a twentieth of the rows, under each shorter prompt."""
    data, (lines, _) = short_sentences(sst, "test", "train")[:rows], planted(seeds[0])
    tokens: list[int] = []
    first_norm = next(each for each in model.task.model.modules() if "Norm" in type(each).__name__)
    first_norm.register_forward_hook(lambda _module, _inputs, states: tokens.append(states[..., 0].numel()))
    began = time.process_time()
    audited(model, lines, data)
    seconds, read = time.process_time() - began, sum(tokens)
    whole = Prompts(None, prompt_of(lines))
    versions = [model.reworded(whole.without([piece]).prompt, None) for piece in whole.instructions()]
    tokens.clear()
    began = time.process_time()
    for number, version in enumerate(versions):
        whyword.predict(version, [row.text for row in data[number::20]])
    plain_seconds, plain_read = 20 * (time.process_time() - began), 20 * sum(tokens)
    print(f"Tokens: {read:,} against {plain_read:,}, a ratio of {read / plain_read:.2f}.")
    print(
        f"CPU time: {seconds:.0f} s against {plain_seconds:.0f} s, a ratio of {seconds / plain_seconds:.2f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    measures = {each.__name__: each for each in (harmful, neutral, cost)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("sst", help="the folder of the Stanford Sentiment Treebank")
    parser.add_argument("--model", default="google/flan-t5-small")
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--rows", type=int, help="by default 400, 200 and 1,000 for the three measures")
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 10], metavar=("FIRST", "END"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    model = whyword.load(arguments.model, classes=CLASSES, prompt=QUESTION, dtype=arguments.dtype)
    rows = arguments.rows or {"harmful": 400, "neutral": 200, "cost": 1000}[arguments.measure]
    measures[arguments.measure](model, arguments.sst, rows, range(*arguments.seeds))


if __name__ == "__main__":
    main()
