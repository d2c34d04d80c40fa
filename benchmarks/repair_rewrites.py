"""Runs audit, repair and train on IMDb reviews in which nothing is planted, and scores people's rewrites.

The data is Kaushik, Hovy and Lipton's (2020), whose rewrites reverse a review's label with few edits. The
model reads each review's first 128 tokens. The audit gets the original dev and test reviews, and only the
final score uses a rewrite. Run it in an empty folder.
"""

import argparse
import csv
import warnings
from pathlib import Path

import numpy as np
import transformers
from commands import MINILM, command

import whyword
from whyword.data import sources


def rows_of(folder: Path, *splits: str) -> list[whyword.Example]:
    return [row for split in splits for row in sources.read(str(folder / f"{split}.tsv")).examples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds orig/ and new/")
    parser.add_argument("--base", default=MINILM)
    parser.add_argument("--flags", default="--epochs 1 --learning-rate 2e-4", help="the flags of train")
    arguments = parser.parse_args()
    data, flags = arguments.data, arguments.flags.split()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)  # about each truncated review
    transformers.AutoModel.from_pretrained(arguments.base).save_pretrained("base")
    transformers.AutoTokenizer.from_pretrained(arguments.base, model_max_length=128).save_pretrained("base")
    held_out = {name: rows_of(data / name, "dev", "test") for name in ("orig", "new")}
    with Path("reviews.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("text", "label"), *((row.text, *row.labels) for row in held_out["orig"])]
        )

    def train(table: Path | str, out: str) -> None:
        command("train", "--data", table, "--model", "base", *flags, "--out", out)
        model = whyword.load(out)
        for name, rows in held_out.items():
            said = [max(each, key=each.__getitem__) for each in whyword.predict(model, rows)]
            accuracy = np.mean([label in row.labels for label, row in zip(said, rows, strict=True)])
            print(f"{out}: accuracy {accuracy:.1%} on {len(rows)} reviews of {name}/", flush=True)

    train(table := data / "orig" / "train.tsv", "before")
    if not Path("audit.json").exists():
        command("audit", "--data", "reviews.csv", "--model", "before", "--output", "audit.json")
    repair = command(
        "repair",
        "audit.json",
        "--train-data",
        table,
        "--model",
        "before",
        "--output",
        "new.tsv",
        "--overwrite",
    )
    print(
        *(f"{each['what']} {each['why']}" for each in repair["changes"]),
        *repair["left"],
        sep="\n",
        flush=True,
    )
    if repair["added"]:
        train("new.tsv", "after")


if __name__ == "__main__":
    main()
