"""Compares the quality and the cost of `masked_lrp` with those of other methods, on SST sentences."""

import argparse
import json
import random
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import quality_plot
import torch

import whyword
from whyword import defaults
from whyword.data import sources
from whyword.evaluation.intervals import intervals

RIVALS = "smoothgrad_x_input:samples=50,noise=0.05", "kernel_shap:samples=200"
METHODS = (
    "masked_lrp",
    *RIVALS,
    "attnlrp",
    "smoothgrad_x_input:samples=10,noise=0.05",
    "kernel_shap:samples=50",
)
METRICS = {
    "top_k_overlap:k=3": "Top-3 overlap",
    "comprehensiveness:baseline=mask": "Comprehensiveness, masked",
    "comprehensiveness:baseline=delete": "Comprehensiveness, deleted",
    "sufficiency:baseline=delete": "Sufficiency, deleted",
}
_PART = 25  # the number of sentences in each saved comparison

_load = cache(whyword.load)


def part(model: str, methods: list[str], examples: list[whyword.Example], path: Path) -> dict[str, Any]:
    """Compares the methods on a few sentences and returns the record, reusing the one at `path` if any."""
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    if not path.exists():
        comparison = whyword.compare(
            _load(model), examples, methods=methods, metrics=METRICS, protocol="thesis"
        )
        whyword.save(comparison, path)
    record = json.loads(path.read_text(encoding="utf-8"))
    if record["model"] != model or set(record["cost"]) != {*methods, "random"}:
        raise SystemExit(f"{path} holds results for another model or other methods. Choose another --out.")
    return record


def report(records: list[dict[str, Any]], methods: list[str]) -> dict[str, Any]:
    """Prints each method's means and its paired differences from the first method, and returns the means."""
    details = [detail for record in records for detail in record["details"]]
    values = {
        m: np.array([[d["metrics"][m][metric] for metric in METRICS] for d in details]) for m in methods
    }

    def estimate(columns: np.ndarray) -> np.ndarray:
        return np.vstack([columns.mean(axis=0), intervals(columns, np.arange(len(details)), 0)]).T

    print(
        f"{len(details)} sentences. Columns: mean passes, then these metrics with their 95% intervals: "
        f"{'; '.join(METRICS.values())}"
    )
    summary = {}
    for method in methods:
        passes = sum(
            r["examples"] * sum(r["cost"][method][k] for k in ("forward", "backward")) for r in records
        )
        means = estimate(values[method])
        summary[method] = {
            "passes": passes / len(details),
            **dict(zip(METRICS.values(), means.tolist(), strict=True)),
        }
        print(
            f"  {method:42}{passes / len(details):4.0f}",
            *("{:.3f} [{:.3f}, {:.3f}]".format(*m) for m in means),
        )
    print(f"{methods[0]} minus each other method:")
    for method in methods[1:]:
        differences = estimate(values[methods[0]] - values[method])
        print(f"  {method:42}", *("{:+.3f} [{:+.3f}, {:+.3f}]".format(*d) for d in differences))
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="SST's folder or archive")
    parser.add_argument(
        "--out", type=Path, required=True, help="the folder for the results; a stopped run resumes from it"
    )
    parser.add_argument("--model", action="append", metavar="[TITLE=]MODEL")
    parser.add_argument("--method", action="append")
    parser.add_argument("--split", default="test")
    parser.add_argument(
        "--sentences",
        type=int,
        default=600,
        help="how many sentences to draw; only confident, correct predictions are scored",
    )
    parser.add_argument("--workers", type=int, default=2, help="the number of single-threaded processes")
    arguments = parser.parse_args()
    examples, methods = (
        sources.read(f"sst:{arguments.sst}", split=arguments.split).examples,
        arguments.method or METHODS,
    )
    drawn = random.Random(0).sample(examples, len(examples))[: arguments.sentences]
    parts = [drawn[start : start + _PART] for start in range(0, len(drawn), _PART)]
    arguments.out.mkdir(parents=True, exist_ok=True)
    summaries = {}
    with ProcessPoolExecutor(arguments.workers, get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        for entry in arguments.model or [f"DistilBERT={defaults.MODEL}"]:
            title, _, model = entry.rpartition("=")
            title = title or Path(model).name
            paths = [
                arguments.out / f"{title}-{arguments.split}-{n}-{len(p)}.json" for n, p in enumerate(parts)
            ]
            records = list(pool.map(partial(part, model, list(methods)), parts, paths))
            print(f"\n## {title}, {arguments.split}")
            summaries[title] = report(records, [*methods, "random"])
    quality_plot.draw(summaries, list(METRICS.values())[:3], arguments.out / "quality.png")


if __name__ == "__main__":
    main()
