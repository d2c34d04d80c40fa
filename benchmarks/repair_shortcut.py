"""Repairs a planted shortcut with `audit`, `repair` and `train`, and measures what is left of it.

Run it in a folder that holds the tables of audit_tables.py. It resumes after a stop. For each seed, the
repaired file trains the base model anew, and trains the faulty model further. The signature is then added to
the first 200 test sentences that a model calls negative.
"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
from audit_tables import SIGNATURE
from commands import MINILM, command

import whyword
from whyword.data import sources

HOSTS = 200


def measured(folder: str) -> dict[str, float]:
    model, rows = whyword.load(folder), sources.read("reviews.csv").examples
    is_positive = np.array([each["positive"] > 0.5 for each in whyword.predict(model, rows)])
    hosts = [
        row.text
        for row, said in zip(rows, is_positive, strict=True)
        if not said and SIGNATURE not in row.text
    ]
    signed = whyword.predict(model, [f"{text} {SIGNATURE}" for text in hosts[:HOSTS]])
    return {
        "overrides": float(np.mean([each["positive"] > 0.5 for each in signed])),
        "accuracy": float(np.mean(is_positive == [row.labels == ("positive",) for row in rows])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", default=MINILM)
    parser.add_argument("--flags", default="--epochs 1 --learning-rate 2e-4", help="of train, from the base")
    parser.add_argument("--further", default="--epochs 1", help="the flags of train, from the faulty model")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--faulty", help="a faulty model for all seeds. By default each seed trains its own")
    arguments, results = parser.parse_args(), []
    for seed in range(1, arguments.seeds + 1):
        first, kept = arguments.faulty or f"first-{seed}", Path(f"result-{seed}.json")
        if not kept.exists():
            trainings = {"anew": (arguments.base, arguments.flags), "further": (first, arguments.further)}

            def train(data: str, start: str, flags: str, out: str, seed: int = seed) -> str:
                command(
                    "train", "--data", data, "--model", start, *flags.split(), "--seed", seed, "--out", out
                )
                return out

            if not arguments.faulty:
                train("train.csv", *trainings["anew"], first)
            if not (audit := Path(f"{first}.json")).exists():
                command("audit", "--data", "reviews.csv", "--model", first, "--output", audit)
            flags = "--train-data", "train.csv", "--output", "new.csv", "--overwrite", "--seed", seed
            result = {"added": command("repair", audit, *flags)["added"]}
            result["faulty"] = results[0]["faulty"] if results and arguments.faulty else measured(first)
            for name, (start, flags) in trainings.items():
                result[name] = measured(train("new.csv", start, flags, f"{name}-{seed}"))
                shutil.rmtree(f"{name}-{seed}")
            kept.write_text(json.dumps(result))
        results.append(json.loads(kept.read_text()))
        print(seed, results[-1], flush=True)
    for name in ("faulty", "anew", "further"):
        overrides, accuracy = (
            np.array([each[name][key] for each in results]) for key in ("overrides", "accuracy")
        )
        change = 100 * (accuracy - [each["faulty"]["accuracy"] for each in results])
        print(
            f"{name:8} overrides {overrides.min():.1%} to {overrides.max():.1%}, under 10% in "
            f"{(overrides < 0.1).sum()} of {len(results)}; accuracy {accuracy.mean():.1%}, "
            f"change {change.mean():+.1f} points ({change.min():+.1f} to {change.max():+.1f})"
        )


if __name__ == "__main__":
    main()
