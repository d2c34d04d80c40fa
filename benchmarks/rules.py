"""Times the attention and relevance methods as multiples of a plain gradient. The methods take turns."""

import argparse
import statistics
import warnings
from functools import partial

from timing import one_round
from workloads import TEXTS

import whyword
from whyword import defaults

METHODS = "gradient", "attnlrp", "cplrp", "generic_attention", "chefer", "deeplift"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    classifier = whyword.load(arguments.model)
    workloads = {
        "5 sentences, one call each": [[text] for text in TEXTS],
        "20 sentences in one call": [TEXTS * 4],
        "a document of 400 tokens": [[" ".join(TEXTS * 3)]],
    }

    def run(method: str, calls: list[list[str]]) -> None:
        for texts in calls:
            assert not any(e.error for e in whyword.explain_many(classifier, texts, method=method))

    for title, calls in workloads.items():
        runners = {method: partial(run, method, calls) for method in METHODS}
        _warm_up, *rounds = (one_round(runners) for _ in range(arguments.rounds + 1))
        medians = {method: statistics.median(r[method] for r in rounds) for method in METHODS}
        print(f"{title}: median seconds, and the ratio to a plain gradient")
        for method, median in medians.items():
            print(f"  {method:<18}{median:7.3f}{median / medians['gradient']:7.2f}", flush=True)


if __name__ == "__main__":
    main()
