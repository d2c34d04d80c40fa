"""Measures the time per token for documents of 1,000 and 5,000 tokens, which are read in windows.

The two lengths take turns, so that other load on the machine slows both.
"""

import argparse
import statistics
import time

import transformers
from workloads import TEXTS

import whyword
from whyword import defaults

LENGTHS = 1000, 5000
METHODS = "gradient_x_input", "smoothgrad_x_input:samples=2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--method", action="append")
    arguments = parser.parse_args()
    classifier, text = whyword.load(arguments.model), " ".join(TEXTS * 60)
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    offsets = tokenizer(text, return_offsets_mapping=True, add_special_tokens=False, verbose=False)[
        "offset_mapping"
    ]
    for method in arguments.method or METHODS:
        whyword.explain(classifier, TEXTS[0], method=method)  # an untimed warm-up
        seconds: dict[int, list[float]] = {length: [] for length in LENGTHS}
        for length in LENGTHS * arguments.rounds:
            began = time.perf_counter()
            explanation = whyword.explain(
                classifier, text[: offsets[length - 1][1]], method=method, long="window"
            )
            seconds[length].append(time.perf_counter() - began)
            if any(unit.score is None for unit in explanation.units):
                raise SystemExit("A word has no score.")
        short, long = (1000 * statistics.median(seconds[length]) / length for length in LENGTHS)
        print(
            f"{method}: {short:.2f} ms per token in the short document and {long:.2f} ms in the long one, "
            f"a ratio of {long / short:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
