"""Times `whyword explain` on one sentence against a program that only imports and loads the same model."""

import argparse
import subprocess
import sys
from functools import partial

from timing import one_round, spread

from whyword import defaults

LOAD_ONLY = """
import sys, torch, transformers
transformers.AutoModelForSequenceClassification.from_pretrained(sys.argv[1])
transformers.AutoTokenizer.from_pretrained(sys.argv[1])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    commands = {
        "load only": ["-c", LOAD_ONLY, arguments.model],
        "explain": [
            "-m",
            "whyword",
            "explain",
            "The plot is thin, but the acting is superb.",
            "--model",
            arguments.model,
        ],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    ways = {name: partial(run, [sys.executable, *command]) for name, command in commands.items()}
    one_round(ways)  # an untimed warm-up, which fills the caches
    rounds = [one_round(ways) for _ in range(arguments.rounds)]
    for name in ways:
        print(f"  {name:12}{spread(r[name] for r in rounds)} s")
    print(f"  explain takes {spread(r['explain'] / r['load only'] for r in rounds)} times as long.")


if __name__ == "__main__":
    main()
