"""Compares the default with ContextCite at finding the sentences behind a language model's own answers."""

import argparse
import json
import random
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import psutil
import torch
from quality import alone
from timing import with_peak

import whyword
from whyword.data import sources
from whyword.evaluation.intervals import intervals
from whyword.records.files import write

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
METHODS = "gates", "contextcite"
DROPS = [f"log_probability_drop:k={k},texts=first" for k in (1, 3)]
DEV_PARAGRAPHS = 60  # XQuAD's first twelve articles, on which the default's settings were chosen
COLUMNS = "top-1 drop", "top-3 drop", "the gold answer's sentence first", "seconds"


def questions(path: str, split: str, joined: int) -> list[whyword.Example]:
    """Returns one question for each paragraph, in a random order. Its context hides it among others."""
    by_paragraph: dict[str, list[whyword.Example]] = {}
    for example in sources.read(f"squad:{path}").examples:
        by_paragraph.setdefault(example.text, []).append(example)
    paragraphs = list(by_paragraph)[slice(DEV_PARAGRAPHS) if split == "dev" else slice(DEV_PARAGRAPHS, None)]
    found, rng = [], random.Random(0)
    for own in rng.sample(paragraphs, len(paragraphs)):
        asked, others = rng.choice(by_paragraph[own]), [each for each in paragraphs if each != own]
        text = "\n\n".join(rng.sample([own, *rng.sample(others, joined - 1)], joined))
        shift = text.index(own)
        rationale = [(0, start + shift, end + shift) for _, start, end in asked.rationale]
        found.append(whyword.Example(text, text_pair=asked.text_pair, id=asked.id, rationale=rationale))
    return found


def stored(folder: Path, name: str, compute: Callable[[], Any]) -> Any:
    """Returns the result of this name. It is computed only if no earlier run has left it in the folder."""
    if not (path := folder / f"{quote(name, safe=' ')}.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write(path, json.dumps(compute()).encode())
    return json.loads(path.read_bytes())


def explained(
    model: whyword.Classifier, example: whyword.Example, method: str, folder: Path
) -> tuple[whyword.Explanation, float]:
    """Returns the explanation of the model's own answer, and its seconds without generating that answer."""
    explain = partial(whyword.explain, model, example.text, text_pair=example.text_pair, unit="sentence")
    answer = stored(folder, "answer", lambda: explain(method="random").answer)

    def timed() -> tuple[dict[str, Any], float]:
        began = time.process_time()
        return explain(method=method, answer=answer).to_dict(), time.process_time() - began

    record, seconds = stored(folder, method, timed)
    return whyword.Explanation.from_dict(record), seconds


def measured(
    model: whyword.Classifier, example: whyword.Example, methods: list[str], folder: Path
) -> dict[str, list[float]]:
    """Returns each method's values in the order of COLUMNS."""
    explanations, seconds = {}, {}
    for method in random.Random(example.text).sample(methods, len(methods)):
        explanations[method], seconds[method] = explained(model, example, method, folder)
    comparison = whyword.compare(
        model,
        [replace(example, answer=explanations[methods[0]].answer)],
        explanations=explanations.values(),
        metrics=map(alone, DROPS),
        unit="sentence",
    )
    (detail,), found = comparison.details, {}
    for method in [*methods, "random"]:
        name = explanations[method].method if method in explanations else method
        scores = [
            score for score, unit in zip(detail["scores"][name], detail["units"], strict=True) if not unit[0]
        ]
        found[method] = [
            *detail["metrics"][name].values(),
            detail["truth"][np.argmax(scores)],
            seconds.get(method, 0),
        ]
    return found | {"sentences": [len(scores)]}


def report(results: list[dict[str, list[float]]], methods: list[str]) -> None:
    rows = {method: np.array([each[method] for each in results]) for method in [*methods, "random"]}
    print(f"{len(results)} questions, with {np.mean([each['sentences'] for each in results]):.1f} sentences")
    print(f"Columns: {'; '.join(COLUMNS)}")
    for method, own in rows.items():
        print(f"  {method:20}", *(f"{mean:.3f}" for mean in own.mean(axis=0)))
    for method in methods[1:]:
        differences = (rows[methods[0]] - rows[method])[:, :3]
        bounds = intervals(differences, np.arange(len(results)), 0)
        cells = (
            f"{d:+.3f} [{low:+.3f}, {high:+.3f}]"
            for d, low, high in zip(differences.mean(axis=0), *bounds, strict=True)
        )
        share = rows[methods[0]][:, 3].sum() / rows[method][:, 3].sum()
        print(f"{methods[0]} minus {method}:", *cells, f"in {share:.3f} of its time")


def memory(model: whyword.Classifier, examples: list[whyword.Example], method: str) -> None:
    """Prints the peak of the whole process for a context of 2,000 tokens."""
    text, tokenizer = "\n\n".join(example.text for example in examples), model.task.encoder.tokenizer
    text = text[: tokenizer(text, return_offsets_mapping=True, verbose=False)["offset_mapping"][1999][1]]
    weights = sum(parameter.nbytes for parameter in model.task.model.parameters()) / 1e9
    asked: dict[str, Any] = {"text_pair": examples[0].text_pair, "method": method, "unit": "paragraph"}
    before = psutil.Process().memory_info().rss / 1e9
    _, more = with_peak(lambda: whyword.explain(model, text, **asked))
    print(f"{method}: {weights:.2f} GB of weights, and {before + more - weights:.2f} GB more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xquad", help="XQuAD's English file")
    parser.add_argument(
        "--out", type=Path, default=Path("contexts"), help="a folder, from which a run resumes"
    )
    parser.add_argument("--questions", type=int, default=60)
    parser.add_argument("--joined", type=int, default=1, help="how many paragraphs a context has")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--method", action="append", help="the first is compared with each of the others")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--dtype")
    parser.add_argument("--memory", action="store_true", help="measure the memory for 2,000 tokens instead")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    torch.set_num_threads(1)
    model = whyword.load(arguments.model, max_new_tokens=32, dtype=arguments.dtype, device="cpu")
    examples = questions(arguments.xquad, arguments.split, arguments.joined)[: arguments.questions]
    methods = arguments.method or list(METHODS)
    if arguments.memory:
        return memory(model, examples, methods[0])
    for method in methods:  # so that no trial run or import is timed
        whyword.explain(model, "It is. It was.", answer="It is.", method=method)
    folder = arguments.out / f"{arguments.split}-{arguments.joined}-{arguments.dtype or 'default'}"
    results = []
    for example in examples:
        own = folder / str(example.id)
        results.append(
            stored(own, f"drops of {' '.join(methods)}", partial(measured, model, example, methods, own))
        )
    return report(results, methods)


if __name__ == "__main__":
    main()
