"""Counts how often a method ranks first the word that is known to decide the prediction.

The words are the negators of the model-written sentences in negations.txt, or a planted shortcut.
"""

import argparse
import random
import warnings
from pathlib import Path

import whyword
from whyword import defaults
from whyword.data import shortcuts, sources

EXACT = "shapley:samples=4096"  # every coalition of up to 12 words
METHODS = defaults.METHOD, "gates", "smoothgrad_x_input", "attnlrp"


def first(explanation: whyword.Explanation) -> tuple[int, int]:
    unit = max(explanation.units, key=lambda unit: unit.score)
    return unit.start, unit.end


def count(
    classifier: whyword.Classifier, texts: list[str], spans: list[tuple[int, int]], method: str
) -> None:
    explanations = whyword.explain_many(classifier, texts, method=method)
    hits = sum(first(explanation) == span for explanation, span in zip(explanations, spans, strict=True))
    print(f"  {method:42}first in {hits} of {len(texts)}", flush=True)


def negations(name: str) -> None:
    lines = Path(__file__).with_name("negations.txt").read_text(encoding="utf-8").splitlines()
    texts = [line.replace("[", "").replace("]", "") for line in lines]
    spans = [(line.index("["), line.index("]") - 1) for line in lines]
    print(f"\n## The negator, {name}")
    for method in (*METHODS, EXACT, f"{EXACT},baseline=delete"):
        count(whyword.load(name), texts, spans, method)


def shortcut(name: str, sst: str, texts: int) -> None:
    classifier = whyword.load(name)
    drawn = random.Random(0).sample(sources.read(f"sst:{sst}", split="test").examples, texts)
    planted = shortcuts.planted(drawn, classifier.labels, "single", 0)
    print(f"\n## The planted word, {name}")
    count(classifier, [e.text for e in planted], [e.planted[0][1:] for e in planted], defaults.METHOD)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="SST's folder or archive")
    parser.add_argument("--model", action="append", default=[], help="a sentiment classifier, for negations")
    parser.add_argument("--planted", action="append", default=[], help="one trained with --shortcut single")
    parser.add_argument("--texts", type=int, default=200, help="how many test sentences get a shortcut")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    for name in arguments.model:
        negations(name)
    for name in arguments.planted:
        shortcut(name, arguments.sst, arguments.texts)


if __name__ == "__main__":
    main()
