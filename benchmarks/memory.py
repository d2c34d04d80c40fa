"""Measures the peak memory of a method on a text of 512 tokens.

Run it in a fresh process, so that the memory of other benchmarks is not counted.
"""

from functools import partial

import psutil
from timing import with_peak
from workloads import Subject, document

TOKENS, METHODS = 512, ("gates", "integrated_gradients:steps=300")


def report(name: str, texts: list[str], method: str) -> None:
    subject = Subject.of(name)
    text = document(subject, texts, TOKENS)
    weights = sum(parameter.nbytes for parameter in subject.model.parameters()) / 1e9
    loaded = psutil.Process().memory_info().rss / 1e9
    _, more = with_peak(partial(subject.scores, method, text))
    print(f"\n## Memory, {name}, {subject.length(text)} tokens, {method}")
    print(f"  The process uses {loaded:.2f} GB after loading, and {loaded + more:.2f} GB at its peak.")
    print(f"  The peak is {weights:.2f} GB of weights and {loaded + more - weights:.2f} GB more.", flush=True)
