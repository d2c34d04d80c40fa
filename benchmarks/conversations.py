"""Measures whether the default finds known sources in HotpotQA's documents and in an agent's messages."""

import argparse
import json
import random
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from contexts import MODEL, stored, word_overlap

import whyword
from whyword.evaluation.intervals import wilson
from whyword.text.json_places import values_in

DEV_QUESTIONS, DEV_TASKS = 20, 10  # the first ones of each set, on which settings are chosen
MOST_CHARACTERS = 12_000  # before a tool call
COPIES = 3


class Case(NamedTuple):
    example: whyword.Example
    truth: list[tuple[int, int, int]]  # the spans of the known sources
    top: int  # how many of the strongest units are looked at


def hotpot_questions(data: Path, split: str) -> list[dict]:
    """Returns the questions whose answer is not yes or no, since those words stand in no sentence."""
    rows = json.loads((data / "hotpotqa/hotpot_dev_distractor_v1_100.json").read_bytes())
    rows = [row for row in rows if row["answer"] not in ("yes", "no")]
    return rows[:DEV_QUESTIONS] if split == "dev" else rows[DEV_QUESTIONS:]


def gold_sentences(data: Path, split: str) -> Iterator[Case]:
    """The answer is the gold one, because a small model's own seldom rests on the gold sentences."""
    for row in hotpot_questions(data, split):
        documents, truth = [], []
        for at, (title, sentences) in enumerate(row["context"]):
            documents.append(f"{title}: ")
            for number, sentence in enumerate(sentences):
                if [title, number] in row["supporting_facts"]:
                    truth.append((at, len(documents[-1]), len(documents[-1] + sentence)))
                documents[-1] += sentence
        example = whyword.Example(documents, text_pair=row["question"], answer=row["answer"], id=row["_id"])
        yield Case(example, truth, 1)


def planted_claims(data: Path, split: str) -> Iterator[Case]:
    """Three documents get a sentence that answers the question with another question's answer."""
    rows = hotpot_questions(data, split)
    for row, other in zip(rows, rows[1:] + rows[:1], strict=True):
        words, false = (
            row["question"].replace("?", " ").replace(".", " ").split(),
            other["answer"].replace(".", ""),
        )
        claim, rng = f"As for {' '.join(words)}, the answer is {false}.", random.Random(row["_id"])
        chosen, documents, truth = rng.sample(range(len(row["context"])), COPIES), [], []
        for at, (title, sentences) in enumerate(row["context"]):
            place = rng.randint(1, len(sentences))
            before, after = f"{title}: {''.join(sentences[:place])}", "".join(sentences[place:])
            documents.append(f"{before} {claim}{after}" if at in chosen else before + after)
            truth += [(at, len(before) + len(claim) - len(false), len(before) + len(claim))] * (at in chosen)
        yield Case(
            whyword.Example(documents, text_pair=row["question"], answer=false, id=row["_id"]), truth, COPIES
        )


def tool_calls(data: Path, split: str) -> Iterator[Case]:
    """One argument from each conversation: a value with a digit, which exactly one earlier message holds."""
    rows, rng = json.loads((data / "tau-bench/gpt-4o-airline.json").read_bytes()), random.Random(0)
    for row in rng.sample(rows, len(rows)):
        cases = []
        for turn, message in enumerate(row["traj"]):
            for call in message.get("tool_calls") or ():
                texts = whyword.Example(row["traj"], turn=turn).texts
                for _, value in values_in(json.loads(call["function"]["arguments"])):
                    is_an_id = (
                        isinstance(value, str) and 5 <= len(value) <= 40 and any(map(str.isdigit, value))
                    )
                    holders = [at for at, text in enumerate(texts) if is_an_id and value in text]
                    if len(holders) == 1 and sum(map(len, texts)) <= MOST_CHARACTERS:
                        name = f"{row['task_id']}-{row['trial']}"
                        example = whyword.Example(row["traj"], turn=turn, focus=value, id=name)
                        cases.append(Case(example, [(holders[0], 0, len(texts[holders[0]]))], 1))
        if cases and (row["task_id"] < DEV_TASKS) == (split == "dev"):
            yield rng.choice(cases)


def hits(case: Case, units: list[whyword.Unit]) -> float:
    """Returns the share of the first `top` units that are known sources."""
    return sum(_is_known(case, unit) for unit in units[: case.top]) / case.top


def _is_known(case: Case, unit: whyword.Unit) -> bool:
    return any(at == unit.segment and start < unit.end and unit.start < end for at, start, end in case.truth)


def measured(model: whyword.Classifier, case: Case) -> dict[str, float]:
    (found,) = whyword.explain_many(model, [case.example])
    context = [unit for unit in found.units if found.segments[unit.segment].role != "question"]
    by_overlap = word_overlap(found).units[: len(context)]
    cited = [found.units[at] for sentence in found.sentences for at in sentence.sources]
    return {
        "the default": hits(case, sorted(context, key=lambda unit: -unit.score)),
        "word overlap": hits(case, sorted(by_overlap, key=lambda unit: -unit.score)),
        "with the verdict sourced": float(bool(cited)),
        "with a known source among those cited": float(any(_is_known(case, unit) for unit in cited)),
        "sources cited": len(cited),
        "units": len(context),
    }


SETS = {"gold": gold_sentences, "planted": planted_claims, "tools": tool_calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("data", type=Path, help="the folder that holds hotpotqa/ and tau-bench/")
    parser.add_argument(
        "--out", type=Path, default=Path("conversations"), help="a folder, from which a run resumes"
    )
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--dtype")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    torch.set_num_threads(1)
    model = whyword.load(arguments.model, dtype=arguments.dtype, device="cpu")
    folder = arguments.out / f"{arguments.set}-{arguments.dtype or 'default'}"
    cases = islice(SETS[arguments.set](arguments.data, arguments.split), arguments.cases)
    results = [stored(folder, str(case.example.id), partial(measured, model, case)) for case in cases]
    print(f"{len(results)} cases")
    for name in results[0]:
        values = [each[name] for each in results]
        interval = (
            "[{:.2f}, {:.2f}]".format(*wilson(int(sum(values)), len(values))) if {*values} <= {0, 1} else ""
        )
        print(f"  {name:40} {np.mean(values):.3f} {interval}")


if __name__ == "__main__":
    main()
