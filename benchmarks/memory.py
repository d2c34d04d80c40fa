"""Peak memory with the longest text and many steps. It needs a process of its own."""

from functools import partial

import psutil
from timing import with_peak
from workloads import Subject, document

TOKENS, STEPS = 512, 300


def report(name: str, texts: list[str]) -> None:
    subject = Subject.of(name)
    text = document(subject, texts, TOKENS)
    weights = sum(parameter.nbytes for parameter in subject.model.parameters()) / 1e9
    loaded = psutil.Process().memory_info().rss / 1e9
    _, more = with_peak(partial(subject.scores, f"integrated_gradients:steps={STEPS}", text))
    print(f"\n## Memory, {name}, {subject.length(text)} tokens, {STEPS} steps")
    print(f"  The process holds {loaded:.2f} GB once loaded, and {loaded + more:.2f} GB at its peak.")
    print(f"  That is the weights' {weights:.2f} GB and {loaded + more - weights:.2f} GB more.", flush=True)
