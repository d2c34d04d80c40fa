"""Measures how many model calls `shapley` needs to match the error of Captum's Shapley estimators."""

from collections.abc import Callable
from math import comb
from typing import Any

import numpy as np
import torch
from captum import attr
from workloads import Subject

import whyword
from whyword.methods.coalitions import leverage_sample, regress

WORDS = 11
OURS = 24, 32, 48, 64, 96, 128, 200, 280, 400, 560, 800
THEIRS = 200, 400, 800, 1600
SEEDS = 10

_BITS = 1 << np.arange(WORDS)
_EVERY = (np.arange(2**WORDS)[:, None] & _BITS) > 0


def table(subject: Subject, text: str) -> np.ndarray:
    """Returns the log-odds of every coalition of the text's words, for the estimators to look up."""
    values = []

    def enumerate_all(probe: Any, _rng: Any) -> Any:
        mask = probe.token_embedding("mask").expand_as(probe.embeddings)
        values.append((yield from probe.values(_EVERY, probe.players("unit"), mask, "log_odds")))
        return np.zeros(len(mask))

    whyword.explain(subject.classifier, text, method=enumerate_all)
    return values[0]


def exact(values: np.ndarray) -> np.ndarray:
    """Computes the exact Shapley values from their definition, given the value of every coalition."""
    weights = np.array([1 / (WORDS * comb(WORDS - 1, size)) for size in range(WORDS)])
    lacking = [np.flatnonzero(~column) for column in _EVERY.T]
    return np.array(
        [
            weights[_EVERY[rows].sum(axis=1)] @ (values[rows + bit] - values[rows])
            for rows, bit in zip(lacking, _BITS, strict=True)
        ]
    )


def ours(values: np.ndarray, calls: int, seed: int) -> np.ndarray:
    coalitions, weights = leverage_sample(WORDS, calls - 2, np.random.default_rng(seed))
    return regress(coalitions, weights, values[coalitions @ _BITS] - values[0], values[-1] - values[0])[0]


def captum(estimator: Any, calls_in_a_sample: int) -> Callable[[np.ndarray, int, int], np.ndarray]:
    def estimate(values: np.ndarray, calls: int, seed: int) -> np.ndarray:
        torch.manual_seed(seed)
        game = estimator(lambda kept: torch.tensor(values[kept.long().numpy() @ _BITS]).float())
        samples = calls // calls_in_a_sample
        return game.attribute(torch.ones(1, WORDS), 0, n_samples=samples, perturbations_per_eval=calls)[
            0
        ].numpy()

    return estimate


def report(subject: Subject, texts: list[str], count: int) -> None:
    counted = whyword.explain_many(subject.classifier, texts[:400], method="random")
    tables = [table(subject, text) for text in [e.text for e in counted if len(e.units) == WORDS][:count]]
    truths = [exact(values) for values in tables]
    print(f"\n## Shapley values, {subject.model.name_or_path}, {len(tables)} sentences of {WORDS} words")

    def error(estimate: Callable[[np.ndarray, int, int], np.ndarray], calls: int) -> float:
        """Returns the root mean square of the relative L2 error, over all sentences and seeds."""
        squares = [
            np.sum((estimate(values, calls, SEEDS * number + seed) - truth) ** 2) / np.sum(truth**2)
            for number, (values, truth) in enumerate(zip(tables, truths, strict=True))
            for seed in range(SEEDS)
        ]
        return float(np.sqrt(np.mean(squares)))

    if error(ours, 2**WORDS) > 1e-9:
        raise SystemExit("shapley should be exact when it runs every coalition, but it is not.")
    own = [error(ours, calls) for calls in OURS]
    print(
        "  Error of shapley by calls:",
        ", ".join(f"{calls}: {e:.1%}" for calls, e in zip(OURS, own, strict=True)),
    )
    for estimator, calls_in_a_sample in (attr.KernelShap, 1), (attr.ShapleyValueSampling, WORDS):
        for calls in THEIRS:
            theirs = error(captum(estimator, calls_in_a_sample), calls)
            needed = np.exp(np.interp(-np.log(theirs), -np.log(own), np.log(OURS), np.nan, np.nan))
            print(
                f"  {estimator.__name__:21}{calls:5} calls, error {theirs:5.1%}. "
                f"shapley needs {needed:3.0f} calls, or {needed / calls:.0%} as many.",
                flush=True,
            )
