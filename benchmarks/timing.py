"""Measures time, peak memory, profiles, and the machine's rate of matrix multiplication."""

import ctypes
import random
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import psutil
import torch

T = TypeVar("T")
Runner = Callable[[], object]

_ORDER = random.Random(0)
_KINDS = {
    "matrix products": ("aten::addmm", "aten::mm", "aten::bmm", "mkldnn::_linear"),
    "attention": ("aten::_scaled_dot_product", "aten::_softmax"),
    "GELU": ("aten::gelu",),
    "norms": ("aten::native_layer_norm",),
    "sums and copies": ("aten::",),
}


def timed(run: Runner) -> float:
    began = time.perf_counter()
    run()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - began


def one_round(runners: Mapping[str, Runner]) -> dict[str, float]:
    """Times each runner once. The order is random, so that other load on the machine favours none of them."""
    return {name: timed(runners[name]) for name in _ORDER.sample(list(runners), len(runners))}


def spread(values: Iterable[float], form: str = ".2f") -> str:
    """Formats the median of the values, with their minimum and maximum in brackets."""
    ordered = sorted(values)
    return f"{statistics.median(ordered):{form}} ({ordered[0]:{form}} to {ordered[-1]:{form}})"


def with_peak(run: Callable[[], T]) -> tuple[T, float]:
    """Calls `run`, and returns its result and the peak growth of the process's memory in GB."""
    if sys.platform == "linux":
        # Release the memory that earlier runs freed. Otherwise this run would reuse it and seem to need less.
        ctypes.CDLL(None).malloc_trim(0)
    process, done = psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.01):
            peak = max(peak, process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    try:
        result = run()
    finally:
        done.set()
        watcher.join()
    return result, (peak - before) / 1e9


def profile(run: Runner) -> str:
    """Calls `run`, and formats the share of its time that each kind of operation took."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profiler:
        seconds = timed(run)
    shares = Counter(dict.fromkeys(_KINDS, 0.0))
    for event in profiler.key_averages():
        if kind := next((kind for kind, names in _KINDS.items() if event.key.startswith(names)), None):
            shares[kind] += event.self_cpu_time_total / 1e6 / seconds
    shares["the rest"] = 1 - shares.total()
    return ", ".join(f"{kind} {share:.1%}" for kind, share in shares.items())


def best_rate(width: int, device: torch.device, dtype: torch.dtype) -> float:
    """Returns the floating-point operations in a second of the quickest kernel for a feed-forward layer."""
    rows = 1280 if device.type == "cpu" else 16_384
    pairs = [
        (torch.randn(rows, inputs).to(device, dtype), torch.randn(outputs, inputs).to(device, dtype))
        for inputs, outputs in ((width, 4 * width), (4 * width, width))
    ]
    kernels = [lambda: [torch.nn.functional.linear(*pair) for pair in pairs]]
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        onednn = torch.ops.mkldnn
        packed = [(inputs, onednn._reorder_linear_weight(weight, rows)) for inputs, weight in pairs]
        kernels.append(lambda: [onednn._linear_pointwise(*pair, None, "none", [], "") for pair in packed])
    return 16 * rows * width**2 / min(statistics.median(timed(run) for _ in range(3)) for run in kernels)
