"""Compares the pairs that `interactions=3` finds with the exact Shapley interaction indices.

    python benchmarks/interactions.py --games FOLDER --sst FOLDER --cache FOLDER

--games holds 1.npz to 15.npz, the sentiment games of Fumagalli et al. (PolySHAP, arXiv 2601.18608).
--cache keeps the model's output for every coalition of each sentence, so that a second run is quick.
The estimate was designed on the first five games and on SST's dev split.
"""

import argparse
import hashlib
import random
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from pathlib import Path

import numpy as np
from scipy.special import expit
from scipy.stats import binomtest

import whyword
from whyword import defaults
from whyword.data import sources
from whyword.methods.pair_indices import every_coalition, exact_indices
from whyword.model import scheduler
from whyword.probe.multipart import probe_for

Case = tuple[whyword.Explanation, np.ndarray]  # with the value of every coalition


def explained(model: whyword.Classifier, text: str, seed: int) -> whyword.Explanation:
    """The method `random` runs no pass, so the cost is that of the pairs alone."""
    return whyword.explain(model, text, method="random", target=0, interactions=3, seed=seed)


def game(path: Path, seed: int) -> Case:
    """Plays a stored game as a function of the words w0 to w13, whose log-odds are the game's values."""
    with np.load(path) as file:
        n = int(file["n_players"])
        values = file["values"][np.argsort(file["coalitions"] @ (1 << np.arange(n)))]

    def function(texts: list[str]) -> np.ndarray:
        odds = values[[sum(1 << int(word[1:]) for word in text.split()) for text in texts]]
        return np.stack([expit(odds), expit(-odds)], axis=1)

    text = " ".join(f"w{i}" for i in range(n))
    return explained(whyword.load(function, classes=["yes", "no"]), text, seed), values


def sentences(name: str, texts: Iterable[str], least: int, most: int, cache: Path) -> Iterator[Case]:
    """Yields a case for each text that has from `least` to `most` words and punctuation marks."""
    model = whyword.load(name, device="cpu")
    for text in texts:
        encoded = model.task.encode(whyword.Example(text), "word", "error")
        if not least <= len(encoded.units) <= most:
            continue
        path = cache / (hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()[:24] + ".npy")
        if not path.exists():
            probe = probe_for(encoded, model.vocabulary(), 0)
            job = probe.values(every_coalition(len(encoded.units)), probe.players("unit"), None, "log_odds")
            np.save(path, next(scheduler.run(model.engine, [job]))[0])
        yield explained(model, text, 0), np.load(path)


def without_two(values: np.ndarray, pairs: list[tuple[int, int]]) -> np.ndarray:
    """The rival: each pair's interaction in the whole text alone, from deleting every two units."""
    whole = len(values) - 1
    one, other = 1 << np.array(pairs).T
    return values[whole] - values[whole - one] - values[whole - other] + values[whole - one - other]


def report(name: str, cases: Iterable[Case]) -> None:
    rows = []
    for explanation, values in cases:
        pairs = list(combinations(range(len(explanation.units)), 2))
        exact = exact_indices(values)
        best, (found, scores) = np.abs(exact).argmax(), zip(*explanation.interactions, strict=True)
        own = exact[[pairs.index(pair) for pair in found]]
        rival = best in np.argsort(-np.abs(without_two(values, pairs)))[:3]
        error, signs = (
            np.abs(scores - own).mean() / abs(exact[best]),
            np.mean(np.sign(scores) == np.sign(own)),
        )
        rows.append(
            [
                pairs[best] in found,
                pairs[best] == found[0],
                rival,
                error,
                signs,
                explanation.cost.forward,
                len(values),
            ]
        )
    hits, first, rival = np.sum(rows, axis=0)[:3].astype(int)
    error, signs, passes, every = np.mean(rows, axis=0)[3:]
    low, high = binomtest(hits, len(rows)).proportion_ci(method="wilson")
    print(
        f"{name}: among the first three in {hits} of {len(rows)} ({low:.0%} to {high:.0%}), "
        f"first in {first}; error {error:.1%} of the strongest index; right signs {signs:.0%}; "
        f"{passes:.0f} of {every:.0f} passes; deleting every two units {rival}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--games", type=Path)
    parser.add_argument("--sst", help="SST's folder or archive")
    parser.add_argument("--cache", type=Path, default=Path("interactions-cache"))
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--split", default="test")
    parser.add_argument("--units", type=int, nargs=2, default=[10, 12], help="the least and the most")
    parser.add_argument("--texts", type=int, default=40)
    arguments = parser.parse_args()
    for name, numbers in (
        {"Games 1-5": range(1, 6), "Games 6-15": range(6, 16)}.items() if arguments.games else ()
    ):
        report(name, (game(arguments.games / f"{number}.npz", 0) for number in numbers))
        again = (game(arguments.games / f"{number}.npz", seed) for number in numbers for seed in range(10))
        report(f"{name}, ten seeds each (not independent)", again)
    if arguments.sst:
        arguments.cache.mkdir(parents=True, exist_ok=True)
        texts = [
            example.text for example in sources.read(f"sst:{arguments.sst}", split=arguments.split).examples
        ]
        cases = sentences(
            arguments.model, random.Random(0).sample(texts, len(texts)), *arguments.units, arguments.cache
        )
        report(f"SST {arguments.split}", islice(cases, arguments.texts))


if __name__ == "__main__":
    main()
