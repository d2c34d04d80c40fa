"""Decides which method to trust, from one score for each example and method."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from whyword.evaluation.intervals import Documents, Floats, beats, intervals

RANDOM = "random"
FEWEST_TEXTS = 20


def unmeasured(summary: str) -> dict[str, Any]:
    empty: dict[str, Any] = {"best": None, "tied": [], "cheapest": None, "no_better_than_random": []}
    return {"summary": summary, **empty, "metrics": [], "n": 0, "ranking": []}


def judge(
    passes: Mapping[str, float | None], values: Floats, documents: Documents, seed: int, share_sign: int = 0
) -> dict[str, Any]:
    """Returns the verdict for `values` (examples, methods), where higher is better and `passes` is cost.

    `share_sign` is 1 if the values are shares, -1 if they are the negations of shares, and otherwise 0.
    """
    methods, sign = list(passes), share_sign or 1
    bounds = intervals(sign * values, documents, seed, share_sign != 0)
    # Adding zero turns -0.0 into 0.0.
    lows, highs = [[None] * len(methods)] * 2 if bounds is None else np.sort(sign * bounds + 0.0, 0).tolist()
    rows = zip(methods, values.mean(axis=0).tolist(), lows, highs, strict=True)
    ranking = [{"method": method, "mean": mean, "low": low, "high": high} for method, mean, low, high in rows]
    ranking.sort(key=lambda row: -row["mean"])
    verdict = unmeasured("") | {"n": len(values), "ranking": ranking}
    if (texts := len(np.unique(documents))) < FEWEST_TEXTS:
        return verdict | {
            "summary": f"Cannot tell: a verdict takes at least {FEWEST_TEXTS} texts, and this has {texts}."
        }
    if not (ranked := [row["method"] for row in ranking if row["method"] != RANDOM]):
        return verdict | {"summary": "Cannot tell: only random was scored."}
    wins = {(methods[won], methods[lost]) for won, lost in np.argwhere(beats(values, documents, seed))}
    like_random = [method for method in ranked if (method, RANDOM) not in wins]
    verdict["no_better_than_random"] = like_random
    if not (useful := [method for method in ranked if method not in like_random]):
        return verdict | {
            "summary": "No method is shown to beat random on these examples. Trust none, and try more."
        }
    best = useful[0]
    tied = [method for method in ranked if method != best and (best, method) not in wins]
    priced = {m: cost for m in (best, *tied) if m in useful and (cost := passes[m]) is not None}
    cheapest = min(priced, key=priced.__getitem__, default=None)
    sentences = [
        f"Best: {best}, " + (f"tied with {_listed(tied)}" if tied else "ahead of every other method")
    ]
    if tied and cheapest:
        sentences.append(
            f"The cheapest of these{' that beats random' * any(m in like_random for m in tied)} is {cheapest}"
        )
    if like_random:
        sentences.append(f"Not shown to beat random: {_listed(like_random)}")
    summary = " ".join(f"{each.removesuffix('.')}." for each in sentences)  # a name may end in "et al."
    return verdict | {"summary": summary, "best": best, "tied": tied, "cheapest": cheapest}


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
