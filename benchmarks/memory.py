"""Measures the peak memory of a method on a text of 512 tokens.

Run it in a fresh process, so that the memory of other benchmarks is not counted.
"""

from functools import partial

import psutil
from timing import with_peak
from workloads import Subject, document, stock_model

import whyword

TOKENS, METHODS = 512, ("gates", "integrated_gradients:steps=300")


def report(name: str, texts: list[str], method: str) -> None:
    live = stock_model(name)  # so that the process holds the weights only once
    subject = Subject(*live, whyword.load(*live))
    text = document(subject, texts, TOKENS)
    weights = sum(parameter.nbytes for parameter in subject.model.parameters()) / 1e9
    loaded = psutil.Process().memory_info().rss / 1e9
    _, more = with_peak(partial(subject.scores, method, text))
    print(f"\n## Memory, {name}, {subject.length(text)} tokens, {method}")
    print(f"  The process uses {loaded:.2f} GB after loading, and {loaded + more:.2f} GB at its peak.")
    print(f"  The peak is {weights:.2f} GB of weights and {loaded + more - weights:.2f} GB more.", flush=True)
