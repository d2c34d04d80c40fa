"""Times DistilBERT's index of SST's sentences against predicting them, and then a query.

The index's fixed part, the whitening, is dearest for many rows. So with fewer `--rows` than 10,000, the
whitening, the memory and the queries are also measured on 10,000 rows, whose sketches repeat those computed.
"""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from statistics import median
from typing import Any
from unittest.mock import patch

import torch
from workloads import TEXTS, sst_sentences

import whyword
from whyword import defaults
from whyword.influences import sketched_rows

FULL = 10_000


def seconds(call: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", nargs="?", help="the Stanford Sentiment Treebank, if not to be downloaded")
    parser.add_argument("--rows", type=int, default=FULL)
    arguments = parser.parse_args()
    sentences = [row for split in ("train", "dev", "test") for row in sst_sentences(arguments.sst, split)]
    every = [replace(row, id=at) for at, row in enumerate(islice(cycle(sentences), FULL))]
    rows, model = every[:: FULL // arguments.rows], whyword.load(defaults.MODEL)
    whyword.predict(model, rows[:50])
    predicting, original, blocks = seconds(whyword.predict, model, rows), sketched_rows._sketch_block, []

    def recorded(*given: Any) -> Any:
        blocks.append(original(*given))
        return blocks[-1]

    def repeated(_model: object, _long: object, wanted: list[object]) -> Any:
        at = torch.randint(len(blocks[0]["rows"]), (len(wanted),))
        copies = {name: blocks[0][name][at] for name in ("sketches", "logits")}
        return {"rows": list(range(len(wanted))), "messages": [], **copies}

    with tempfile.TemporaryDirectory() as cache:
        os.environ["WHYWORD_CACHE"] = cache
        with patch.object(sketched_rows, "_sketch_block", recorded if len(rows) < FULL else original):
            indexing = seconds(whyword.influence, model, TEXTS[:1], rows)
        print(f"{len(rows):,} rows: predicted in {predicting:.1f} s, indexed in {indexing:.1f} s")
        print(f"The index costs {indexing / predicting:.2f} times as much")
        if len(rows) < FULL:
            with patch.object(sketched_rows, "_sketch_block", repeated):
                rest = seconds(whyword.influence, model, TEXTS[:1], every)
            print(f"The rest of an index of {FULL:,} rows: {rest:.1f} s")
        queries = [seconds(whyword.influence, model, [text], every) for text in TEXTS]
        print(
            f"A call for one text on {FULL:,} rows: median {median(queries):.2f} s, most {max(queries):.2f} s"
        )
        print(
            f"Each of 20 texts in one call: {seconds(whyword.influence, model, TEXTS * 4, every) / 20:.2f} s"
        )
    print(f"Peak memory of the process: {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
