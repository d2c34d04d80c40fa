"""Compares the quality and the cost of the default method with those of other methods, on the same texts."""

import argparse
import json
import random
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import torch

import whyword
from whyword import defaults, metrics
from whyword.data import sources
from whyword.evaluation.intervals import intervals
from whyword.records.files import write


class Suite(NamedTuple):
    kind: str
    texts: int  # how many are drawn
    part: int  # how many are scored and saved together
    methods: tuple[str, ...]  # the first is compared with each of the others
    metrics: dict[str, str]  # their titles, by spec
    options: dict[str, Any]


_MASKED, _DELETED = "comprehensiveness:baseline=mask", "comprehensiveness:baseline=delete"
SUITES = {
    "sentences": Suite(
        "sst",
        600,
        25,
        ("tested", "gates", "masked_lrp", "kernel_shap:samples=200", "smoothgrad_x_input", "attnlrp"),
        {
            "top_k_overlap:k=3": "Top-3 overlap",
            _MASKED: "Comprehensiveness, masked",
            _DELETED: "Comprehensiveness, deleted",
            "sufficiency:baseline=delete": "Sufficiency, deleted",
        },
        {"protocol": "thesis"},
    ),
    "reviews": Suite(
        "eraser",
        40,
        2,
        ("tested", "gates", "attnlrp"),
        {"auprc": "AUPRC", _DELETED: "Comprehensiveness, deleted"},
        {"long": "window"},
    ),
    "orders": Suite(
        "sst",
        100,
        5,
        ("gates:passes=32", "gates"),
        {"normalized_aopc:baseline=delete": "Normalised AOPC, deleted"},
        {},
    ),
}

_load = cache(whyword.load)


def alone(spec: str) -> Any:
    """Returns a metric as a plain function, so that `compare` does not add its other baseline."""
    metric = metrics.resolve(spec)

    def measure(case: Any, scores: Any) -> Any:
        return metric(case, scores)

    measure.__qualname__ = spec
    return measure if metric.kind == "faithfulness" else spec


def model_label(classifier: whyword.Classifier, name: str) -> str:
    """Returns the model's name for a sentiment. Its first label must be the negative one."""
    return classifier.labels[name.lower().startswith("pos")]


def score(suite: Suite, model: str, methods: list[str], examples: list[Any], folder: Path) -> dict[str, Any]:
    """Returns each method's passes and values on a few texts. Results that the folder holds are reused."""
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    paths = {method: folder / f"{quote(method, safe='')}.json" for method in [*methods, "random"]}
    if missing := [method for method, path in paths.items() if not path.exists()]:
        classifier = _load(model)
        if "auprc" in suite.metrics:  # a rationale explains the true label, so the prediction must be right
            found = whyword.explain_many(
                classifier, [e.text for e in examples], method="random", long="window"
            )
            pairs = zip(examples, found, strict=True)
            examples = [e for e, each in pairs if each.target == model_label(classifier, e.labels[0])]
        if not examples:
            return {method: [] for method in paths}
        labels = {name: model_label(classifier, name) for example in examples for name in example.labels}
        measures = [alone(spec) for spec in suite.metrics]
        result = whyword.compare(
            classifier, examples, methods=missing, metrics=measures, labels=labels, **suite.options
        )
        folder.mkdir(parents=True, exist_ok=True)
        for method in missing:
            values = [list(detail["metrics"][method].values()) for detail in result.details]
            passes = result.cost[method]["forward"] + result.cost[method]["backward"]
            write(paths[method], json.dumps([[passes, *row] for row in values]).encode())
    return {method: json.loads(path.read_bytes()) for method, path in paths.items()}


def report(parts: list[dict[str, Any]], titles: list[str]) -> None:
    """Prints each method's means and its paired differences from the first method."""
    rows = {method: np.array([row for part in parts for row in part[method]]) for method in parts[0]}
    first, *others = rows

    def estimate(columns: np.ndarray) -> np.ndarray:
        return np.vstack([columns.mean(axis=0), intervals(columns, np.arange(len(columns)), 0)]).T

    print(f"{len(rows[first])} texts. Columns: mean passes; with 95% intervals, {'; '.join(titles)}")
    for method, values in rows.items():
        passes, means = values[:, 0].mean(), estimate(values[:, 1:])
        print(f"  {method:30}{passes:4.0f}", *("{:.3f} [{:.3f}, {:.3f}]".format(*m) for m in means))
    print(f"{first} minus each other method:")
    for method in others:
        differences = estimate((rows[first] - rows[method])[:, 1:])
        print(f"  {method:30}", *("{:+.3f} [{:+.3f}, {:+.3f}]".format(*d) for d in differences), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("data", help="the folder or archive of SST, or for reviews of ERASER's movie reviews")
    parser.add_argument("--out", type=Path, required=True, help="a folder, from which a stopped run resumes")
    parser.add_argument("--model", action="append", metavar="TITLE=MODEL", help="a sentiment classifier")
    parser.add_argument("--method", action="append")
    parser.add_argument("--split", default="test")
    parser.add_argument("--texts", type=int, help="how many texts to draw")
    parser.add_argument("--workers", type=int, default=2, help="the number of single-threaded processes")
    arguments = parser.parse_args()
    suite = SUITES[arguments.suite]
    examples = sources.read(f"{suite.kind}:{arguments.data}", split=arguments.split).examples
    drawn = random.Random(0).sample(examples, len(examples))[: arguments.texts or suite.texts]
    parts = [drawn[start : start + suite.part] for start in range(0, len(drawn), suite.part)]
    with ProcessPoolExecutor(arguments.workers, get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        for entry in arguments.model or [f"DistilBERT={defaults.MODEL}"]:
            title, _, model = entry.partition("=")
            folder = arguments.out / f"{arguments.suite}-{arguments.split}-{title}"
            work = partial(score, suite, model, list(arguments.method or suite.methods))
            results = list(pool.map(work, parts, [folder / f"{n}-{len(p)}" for n, p in enumerate(parts)]))
            print(f"\n## {title}, {arguments.split}")
            report(results, list(suite.metrics.values()))


if __name__ == "__main__":
    main()
