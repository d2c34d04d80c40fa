"""Times `masked_lrp` against Captum's SmoothGrad with 50 samples, which is of similar quality."""

from functools import partial

from rivals import Captum
from timing import one_round, profile, spread
from workloads import Subject

import whyword

SENTENCES, ROUNDS = 12, 3


def race(subject: Subject, texts: list[str]) -> None:
    def in_one_call(part: list[str]) -> None:
        if any(e.error for e in whyword.explain_many(subject.classifier, part, method="masked_lrp")):
            raise SystemExit("A sentence was not explained.")

    def one_by_one(part: list[str]) -> None:
        for text in part:
            in_one_call([text])

    def captum(part: list[str]) -> None:
        for text in part:
            Captum(subject, 50, 25).smoothgrad(text)

    ways = {"Captum, batch 25": captum, "one call each": one_by_one, "in one call": in_one_call}
    for way in ways.values():
        way(texts[:1])  # an untimed warm-up
    parts = [texts[start : start + SENTENCES] for start in range(0, ROUNDS * SENTENCES, SENTENCES)]
    rounds = [one_round({name: partial(way, part) for name, way in ways.items()}) for part in parts]
    print(f"\n## masked_lrp, {subject.model.name_or_path}, {ROUNDS} rounds of {SENTENCES} sentences")
    for name in ways:
        gain = spread(r["Captum, batch 25"] / r[name] for r in rounds)
        print(
            f"  {name:18}{spread(r[name] / SENTENCES for r in rounds)} s per sentence, {gain} times as fast"
        )
    print("  Profile with one call per sentence:", profile(partial(one_by_one, parts[0])), flush=True)
