"""Times the default method against Captum's SmoothGrad with 50 samples, at Captum's fastest batch size."""

from functools import partial

from rivals import Captum
from timing import one_round, profile, spread, timed
from workloads import Subject

import whyword

SENTENCES, ROUNDS, BATCHES = 12, 3, (13, 25, 50)


def race(subject: Subject, texts: list[str]) -> None:
    def in_one_call(part: list[str]) -> None:
        if any(e.error for e in whyword.explain_many(subject.classifier, part)):
            raise SystemExit("A sentence was not explained.")

    def one_by_one(part: list[str]) -> None:
        for text in part:
            in_one_call([text])

    def captum(batch: int, part: list[str]) -> None:
        for text in part:
            Captum(subject, 50, batch).smoothgrad(text)

    in_one_call(texts[:2])  # an untimed warm-up
    seconds = {batch: min(timed(partial(captum, batch, texts[:2])) for _ in range(2)) for batch in BATCHES}
    rival = f"Captum, batch {(best := min(seconds, key=seconds.__getitem__))}"
    ways = {rival: partial(captum, best), "one call each": one_by_one, "in one call": in_one_call}
    parts = [texts[start : start + SENTENCES] for start in range(0, ROUNDS * SENTENCES, SENTENCES)]
    rounds = [one_round({name: partial(way, part) for name, way in ways.items()}) for part in parts]
    print(f"\n## The default method, {subject.model.name_or_path}, {ROUNDS} rounds of {SENTENCES} sentences")
    for name in ways:
        gain = spread(r[rival] / r[name] for r in rounds)
        each = spread((r[name] / SENTENCES for r in rounds), ".3f")
        print(f"  {name:18}{each} s per sentence, {gain} times as fast")
    print("  Profile with one call per sentence:", profile(partial(one_by_one, parts[0])), flush=True)
