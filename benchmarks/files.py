"""Whole files with gradient x input: beside Captum called for each text, and from 1,000 to 10,000 rows."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from captum.attr import InputXGradient
from workloads import Subject

import whyword
from whyword import defaults
from whyword.data import sources

_AT_ONCE = 250


def beside_captum(subject: Subject, texts: list[str]) -> None:
    """Both start from strings and a loaded model, and take turns, so that a busy spell hits both."""
    model, classifier, embed = subject.model, subject.classifier, subject.model.get_input_embeddings()
    # The likeliest label's logit, so that Captum needs no pass of its own to predict.
    captum = InputXGradient(lambda embeddings: model(inputs_embeds=embeddings).logits.amax(dim=-1))
    ours = theirs = worst = 0.0
    for start in range(0, len(texts), _AT_ONCE):
        part, began = texts[start : start + _AT_ONCE], time.perf_counter()
        results = list(
            whyword.explain_many(classifier, part, method="gradient_x_input:output=logit", unit="token")
        )
        ours, began = ours + time.perf_counter() - began, time.perf_counter()
        expected = [
            captum.attribute(embed(subject.ids(text)).requires_grad_()).sum(-1)[0, 1:-1].tolist()
            for text in part
        ]
        theirs += time.perf_counter() - began
        for result, scores in zip(results, expected, strict=True):
            worst = max(
                worst, np.abs(np.array([u.score for u in result.units]) - scores).max() / np.abs(scores).max()
            )
    print(f"{len(texts):,} sentences: whyword {ours:.1f} s, Captum {theirs:.1f} s, {theirs / ours:.2f} times")
    print(f"Scores agree within {worst:.1e} of a text's largest.", flush=True)


def command(name: str, device: str, texts: list[str]) -> tuple[float, float]:
    """The whole command's seconds and peak gigabytes."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "in.jsonl")
        source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        flags = (
            "--model",
            name,
            "--device",
            device,
            "--method",
            "gradient_x_input",
            "--input",
            source,
            "--output",
            Path(folder, "out.jsonl"),
        )
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "whyword", "explain", *flags], stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("The command failed.")
        return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="SST's folder or archive")
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    texts = [example.text for example in sources.read(f"sst:{arguments.sst}", split="test").examples]
    rng = random.Random(0)
    # The commands go first, because a child's peak memory starts at that of its parent.
    small, large = (
        command(arguments.model, arguments.device, rng.choices(texts, k=count)) for count in (1000, 10_000)
    )
    print(f"{torch.get_num_threads()} threads, torch {torch.__version__}")
    print(
        f"1,000 rows: {small[0]:.1f} s, {small[1]:.2f} GB. 10,000 rows: {large[0]:.1f} s, {large[1]:.2f} GB."
    )
    print(
        f"That is {large[0] / small[0]:.2f} times the time and {large[1] / small[1]:.2f} times the memory.",
        flush=True,
    )
    beside_captum(Subject.of(arguments.model, arguments.device), rng.sample(texts, 1000))


if __name__ == "__main__":
    main()
