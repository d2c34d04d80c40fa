"""The thesis's 15 settings on one text: in shared batches, and one pass at a time on the stock model."""

from functools import partial

import numpy as np
from same_passes import require_agreement
from timing import one_round, spread
from workloads import Subject

import whyword
from whyword.attribution.explainer import Explainer, caches_for
from whyword.attribution.settings import Settings
from whyword.evaluation.protocols import PROTOCOLS

SPECS = PROTOCOLS["thesis"].methods


def together(classifier: whyword.Classifier, text: str) -> list[whyword.Explanation]:
    """As `whyword explain` runs several methods."""
    explainers = [Explainer(classifier, Settings.of(spec, None, "word", "error", 0)) for spec in SPECS]
    caches = caches_for(explainers, 1)
    return [next(explainer.each_label([whyword.Example(text)], caches))[0] for explainer in explainers]


def apart(classifier: whyword.Classifier, text: str) -> list[whyword.Explanation]:
    return [whyword.explain(classifier, text, method=spec) for spec in SPECS]


def race(subject: Subject, texts: list[str]) -> None:
    lengths = sorted(subject.length(text) for text in texts)
    print(f"\n## The thesis's settings, {subject.model.name_or_path}, texts of {lengths} tokens")
    slow = whyword.load(subject.model, subject.tokenizer, fast=False, token_budget=1)
    ways = {"together": partial(together, subject.classifier), "one at a time": partial(apart, slow)}
    for classifier in (subject.classifier, slow):
        whyword.explain(classifier, texts[0], method="chefer")  # the warm-up
    rounds, scores = [], {name: [] for name in ways}

    def run(name: str, text: str) -> None:
        for explanation in ways[name](text):
            if "reduce=mean" not in explanation.method:  # which is rounding noise
                own = np.array([unit.score for unit in explanation.units])
                scores[name] += (own / np.abs(own).max()).tolist()

    for text in texts:
        rounds.append(one_round({name: partial(run, name, text) for name in ways}))
        require_agreement("The scores", *map(np.array, scores.values()))
    for name in ways:
        print(f"  {name:16}{spread(r[name] for r in rounds)} s")
    print(f"  That is {spread(r['one at a time'] / r['together'] for r in rounds)} times.", flush=True)
