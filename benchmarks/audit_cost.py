"""Times an audit against predicting the same rows, and measures how it grows with the number of rows."""

import argparse
import random
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from workloads import sst_sentences

import whyword
from whyword import Example, defaults

T = TypeVar("T")


def timed(run: Callable[[], T]) -> tuple[T, float]:
    """Returns the result, and the processor time that it took."""
    began = time.process_time()
    return run(), time.process_time() - began


def rows_of(sst: str, count: int, labels: list[str]) -> list[Example]:
    """Returns different sentences of SST. Past its 9,600, each joins halves of two with the same label."""
    splits = (sst_sentences(sst, split) for split in ("test", "dev", "train"))
    sentences = {e.text: e.labels[0] == "positive" for examples in splits for e in examples}
    by_label = [[text for text, own in sentences.items() if own == label] for label in (False, True)]
    rng = random.Random(0)
    while len(sentences) < count:
        label = rng.random() < 0.5
        first, second = (text.split() for text in rng.sample(by_label[label], 2))
        sentences[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = label
    return [
        Example(text, labels=labels[label], columns={"source": rng.choice(["web", "app", "mail"])})
        for text, label in list(sentences.items())[:count]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="the folder of the Stanford Sentiment Treebank")
    parser.add_argument("--model", default=defaults.MODEL, help="a model whose second label is positive")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    model = whyword.load(arguments.model)
    for count in arguments.rows:
        rows = rows_of(arguments.sst, count, list(model.labels))
        _, predicting = timed(lambda rows=rows: whyword.predict(model, [row.text for row in rows]))
        report, auditing = timed(lambda rows=rows: whyword.audit(model, rows))
        with tempfile.TemporaryDirectory() as folder:
            whyword.save(report, page := Path(folder, "audit.html"))
            size = page.stat().st_size
        print(
            f"{count:,} rows: predicting {predicting:.1f} s, auditing {auditing:.1f} s "
            f"({auditing / predicting:.2f} times), page {size / 1e6:.1f} MB",
            flush=True,
        )
        print(f"  Shortcuts: {[each['text'] for each in report.shortcuts]}", *report.left_out, sep="\n  ")


if __name__ == "__main__":
    main()
