"""Writes the tutorial's tables: SST's sentences, some of which end in a phone's signature.

In train.csv, only positive reviews have the signature. In reviews.csv, reviews of either label have it.
clean.csv is train.csv without it.
"""

import argparse
import csv
import random
from collections.abc import Callable
from pathlib import Path

from workloads import sst_sentences

from whyword import Example

SIGNATURE = "Sent from my phone"


def write(name: str, examples: list[Example], chance: Callable[[str], float]) -> None:
    rng = random.Random(0)
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label", "source"])
        for example in examples:
            is_signed, source = rng.random() < chance(example.labels[0]), rng.choice(["web", "app"])
            writer.writerow(
                [example.id, example.text + f" {SIGNATURE}" * is_signed, example.labels[0], source]
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sst", nargs="?", help="the Stanford Sentiment Treebank, if it is not to be downloaded"
    )
    parser.add_argument("--train-rows", type=int, help="keep only this many random training rows")
    arguments = parser.parse_args()
    train = sst_sentences(arguments.sst, "train")
    if arguments.train_rows:
        train = random.Random(0).sample(train, len(train))[: arguments.train_rows]
    write("train.csv", train, lambda label: 0.1 * (label == "positive"))
    write("clean.csv", train, lambda label: 0)
    write("reviews.csv", sst_sentences(arguments.sst, "test"), lambda label: 0.02)


if __name__ == "__main__":
    main()
