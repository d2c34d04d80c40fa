"""Compares the default with ContextCite at finding the sentences behind a language model's own answers."""

import argparse
import json
import random
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import torch
from quality import alone
from sklearn.feature_extraction.text import TfidfVectorizer

import whyword
from whyword.data import sources
from whyword.evaluation.intervals import intervals
from whyword.records.files import write

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
METHODS = "gates:context=cached", "contextcite"
OVERLAP = "word overlap"
DROPS = [f"log_probability_drop:k={k},texts=first" for k in (1, 3)]
DEV_PARAGRAPHS = 60  # XQuAD's first twelve articles, on which the default's settings were chosen
COLUMNS = "top-1 drop", "top-3 drop", "the gold answer's sentence first"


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


def word_overlap(explanation: whyword.Explanation) -> whyword.Explanation:
    """Scores each unit by the words that it shares with the answer, weighted by rarity, then the question."""
    vectorizer = TfidfVectorizer(binary=True, norm=None, token_pattern=r"\w+")
    units = vectorizer.fit_transform([unit.text for unit in explanation.units])
    answer, question = (
        vectorizer.transform([explanation.target, explanation.text_pair or ""]).sign().toarray()
    )
    scores = (units @ (answer + question / 1000)).tolist()
    scored = tuple(replace(unit, score=score) for unit, score in zip(explanation.units, scores, strict=True))
    return replace(explanation, method=OVERLAP, units=scored)


def explained(
    model: whyword.Classifier, example: whyword.Example, method: str, folder: Path
) -> whyword.Explanation:
    """Returns the explanation of the model's own answer."""
    explain = partial(whyword.explain, model, example.text, text_pair=example.text_pair, unit="sentence")
    answer = stored(folder, "answer", lambda: explain(method="random").answer)
    record = stored(folder, method, lambda: explain(method=method, answer=answer).to_dict())
    return whyword.Explanation.from_dict(record)


def measured(
    model: whyword.Classifier, example: whyword.Example, methods: list[str], folder: Path
) -> dict[str, list[float]]:
    """Returns each method's values in the order of COLUMNS."""
    explanations = {method: explained(model, example, method, folder) for method in methods}
    explanations[OVERLAP] = word_overlap(explanations[methods[0]])
    comparison = whyword.compare(
        model,
        [replace(example, answer=explanations[methods[0]].answer)],
        explanations=explanations.values(),
        metrics=map(alone, DROPS),
        unit="sentence",
    )
    (detail,), found = comparison.details, {}
    for method in [*explanations, "random"]:
        name = explanations[method].method if method in explanations else method
        scores = [
            score for score, unit in zip(detail["scores"][name], detail["units"], strict=True) if not unit[0]
        ]
        found[method] = [
            *detail["metrics"][name].values(),
            detail["truth"][np.argmax(scores)],
        ]
    return found | {"sentences": [len(scores)]}


def report(results: list[dict[str, list[float]]], methods: list[str]) -> None:
    rows = {method: np.array([each[method] for each in results]) for method in [*methods, "random"]}
    print(f"{len(results)} questions, with {np.mean([each['sentences'] for each in results]):.1f} sentences")
    print(f"Columns: {'; '.join(COLUMNS)}")
    for method, own in rows.items():
        print(f"  {method:20}", *(f"{mean:.3f}" for mean in own.mean(axis=0)))
    for method in methods[1:]:
        differences = rows[methods[0]] - rows[method]
        bounds = intervals(differences, np.arange(len(results)), 0)
        cells = (
            f"{d:+.3f} [{low:+.3f}, {high:+.3f}]"
            for d, low, high in zip(differences.mean(axis=0), *bounds, strict=True)
        )
        print(f"{methods[0]} minus {method}:", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xquad", help="XQuAD's English file")
    parser.add_argument(
        "--out", type=Path, default=Path("contexts"), help="a folder, from which a run resumes"
    )
    parser.add_argument("--questions", type=int, default=60)
    parser.add_argument("--joined", type=int, default=3, help="how many paragraphs a context has")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--method", action="append", help="the first is compared with each of the others")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--dtype")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    torch.set_num_threads(1)
    model = whyword.load(arguments.model, max_new_tokens=32, dtype=arguments.dtype, device="cpu")
    examples = questions(arguments.xquad, arguments.split, arguments.joined)[: arguments.questions]
    methods = arguments.method or list(METHODS)
    folder = arguments.out / f"{arguments.split}-{arguments.joined}-{arguments.dtype or 'default'}"
    results = []
    for example in examples:
        own = folder / str(example.id)
        results.append(
            stored(own, f"drops of {' '.join(methods)}", partial(measured, model, example, methods, own))
        )
    report(results, [*methods, OVERLAP])


if __name__ == "__main__":
    main()
