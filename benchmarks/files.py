"""Times gradient x input on many texts.

It runs the whole command on files of 1,000 and 10,000 rows, then compares `explain_many` with calling
Captum once per text.
"""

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
    """Prints the time that whyword and Captum take for the texts, and how closely their scores agree.

    Both start from strings and a loaded model. They take turns, so that other load on the machine slows both.
    """
    model, classifier, embed = subject.model, subject.classifier, subject.model.get_input_embeddings()
    # Captum explains the largest logit, so that it needs no separate pass to predict the label.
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
    print(
        f"For {len(texts):,} sentences, whyword takes {ours:.1f} s. "
        f"Captum takes {theirs:.1f} s, which is {theirs / ours:.2f} times as long."
    )
    print(f"The scores agree within {worst:.1e} of each text's largest score.", flush=True)


def command(name: str, device: str, texts: list[str]) -> tuple[float, float]:
    """Runs `whyword explain --input` on the texts, and returns its seconds and its peak memory in GB."""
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
            raise SystemExit("The whyword explain command failed.")
        return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="SST's folder or archive")
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    texts = [example.text for example in sources.read(f"sst:{arguments.sst}", split="test").examples]
    rng = random.Random(0)
    # Run the commands before loading a model here, because a child process inherits its parent's peak memory.
    small, large = (
        command(arguments.model, arguments.device, rng.choices(texts, k=count)) for count in (1000, 10_000)
    )
    print(f"{torch.get_num_threads()} threads, torch {torch.__version__}")
    print(
        f"1,000 rows: {small[0]:.1f} s, {small[1]:.2f} GB. 10,000 rows: {large[0]:.1f} s, {large[1]:.2f} GB."
    )
    print(
        f"The larger file takes {large[0] / small[0]:.2f} times the time "
        f"and {large[1] / small[1]:.2f} times the memory.",
        flush=True,
    )
    beside_captum(Subject.of(arguments.model, arguments.device), rng.sample(texts, 1000))


if __name__ == "__main__":
    main()
