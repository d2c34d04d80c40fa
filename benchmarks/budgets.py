"""Measures how many steps Integrated Gradients needs and how many samples the Shapley methods need.

The texts are from SST's dev split. The results are the evidence for `steps=auto` and `samples=auto`.
"""

import argparse
import random
import re
import warnings
import zipfile
from pathlib import Path

import numpy as np

import whyword
from whyword import defaults


def dev_sentences(trees: Path) -> list[str]:
    with zipfile.ZipFile(trees) as archive:
        lines = archive.read("trees/dev.txt").decode().splitlines()
    texts = [" ".join(re.findall(r"\(\d ([^()]+)\)", line)) for line in lines]
    random.Random(0).shuffle(texts)
    return [text.replace("-LRB-", "(").replace("-RRB-", ")") for text in texts]


def integrated_gradients(classifier: whyword.Classifier, texts: list[str]) -> None:
    print(
        f"Integrated Gradients on {len(texts)} sentences. "
        "Columns: steps, mean backward passes, median completeness gap, share of gaps over 5%"
    )
    for steps in (16, 32, 64, "auto"):
        results = list(whyword.explain_many(classifier, texts, method=f"integrated_gradients:steps={steps}"))
        gaps = np.array([result.completeness_gap for result in results])
        passes = np.mean([result.cost.backward for result in results])
        print(f"  {steps:>4} {passes:5.0f} {np.median(gaps):7.1%} {np.mean(gaps > 0.05):5.0%}", flush=True)


def shapley(classifier: whyword.Classifier, texts: list[str]) -> None:
    def scores(text: str, method: str) -> np.ndarray:
        return np.array([unit.score for unit in whyword.explain(classifier, text, method=method).units])

    print(
        f"Shapley values on {len(texts)} sentences. "
        "Columns: samples per word, then each method's median L2 error relative to the exact values"
    )
    exact = {text: scores(text, "shapley:samples=4096") for text in texts}
    for multiple in (4, 8, 16, 32):
        errors = [
            [
                np.linalg.norm(scores(text, f"{name}:samples={multiple * len(truth)}") - truth)
                / np.linalg.norm(truth)
                for text, truth in exact.items()
            ]
            for name in ("shapley", "kernel_shap")
        ]
        ours, kernel = np.median(errors, axis=1)
        print(f"  {multiple:>4}  shapley {ours:6.1%}  kernel_shap {kernel:6.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", type=Path, help="the path of SST's trainDevTestTrees_PTB.zip")
    texts = dev_sentences(parser.parse_args().trees)
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    classifier = whyword.load(defaults.MODEL)
    integrated_gradients(classifier, texts[:40])
    counted = whyword.explain_many(classifier, texts, method="random")
    shapley(classifier, [result.text for result in counted if len(result.units) in (10, 11)][:12])


if __name__ == "__main__":
    main()
