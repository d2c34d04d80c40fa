"""Compares the errors of `shapley:fit=nonlinear` and `shapley:fit=linear` on games with known values.

    python benchmarks/shapley_fit.py --games FOLDER --words 300

FOLDER holds 1.npz to 15.npz, the sentiment games of Fumagalli et al. (PolySHAP, arXiv 2601.18608).
The nonlinear fit was designed on the first five. No model runs.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from pathlib import Path

import numpy as np
from numpy.polynomial.legendre import leggauss

from whyword.methods.coalitions import leverage_sample, regress
from whyword.methods.gaussian_process import nonlinear_fit

CALLS = 71, 154, 336, 731
SPLITS = {"games 1-5": slice(5), "games 6-15": slice(5, 15), "all 15": slice(15)}


@dataclass(frozen=True)
class Game:
    value: Callable[[np.ndarray], np.ndarray]
    exact: np.ndarray


def stored(path: Path) -> Game:
    """Reads a game with every coalition's value, and computes its Shapley values from their definition."""
    with np.load(path) as file:
        coalitions, values = file["coalitions"], file["values"]
    n = coalitions.shape[1]
    bits = 1 << np.arange(n)
    table = values[np.argsort(coalitions @ bits)]
    weights = np.array([1 / (n * comb(n - 1, size)) for size in range(n)])
    lacking = [coalitions[~column] for column in coalitions.T]
    exact = [
        weights[rows.sum(axis=1)] @ (table[rows @ bits + bit] - table[rows @ bits])
        for rows, bit in zip(lacking, bits, strict=True)
    ]
    return Game(lambda kept: table[kept @ bits], np.array(exact))


def phrases(n: int, rng: np.random.Generator) -> Game:
    """Returns a sum over phrases of one to four words. A phrase counts if whole, and its words share that."""
    starts, lengths = rng.integers(n - 3, size=(2 * n, 1)), rng.integers(1, 5, size=(2 * n, 1))
    members = ((starts <= np.arange(n)) & (np.arange(n) < starts + lengths)).astype(float)
    effects = rng.standard_t(3, size=2 * n)
    return Game(lambda kept: (~kept @ members.T == 0) @ effects, effects @ (members / lengths))


def saturating(n: int, rng: np.random.Generator) -> Game:
    """Returns the tanh of a sum of votes, which are whole numbers.

    A word's Shapley value is its mean effect when each other word is kept with the chance p, integrated over
    p. The distribution of the other words' sum is built up one word at a time.
    """
    votes = rng.standard_t(3, size=n).round().astype(int)
    sums = np.arange(votes[votes < 0].sum(), votes[votes > 0].sum() + 1)
    nodes, weights = leggauss(n // 2 + 1)
    p = (nodes[:, None] + 1) / 2

    def output(total: np.ndarray) -> np.ndarray:
        return np.tanh(0.3 + 2 * total / np.linalg.norm(votes))

    exact = np.zeros(n)
    for vote in np.unique(votes):
        chances = np.tile(1.0 * (sums == 0), (len(p), 1))
        for other in np.delete(votes, np.argmax(votes == vote)):
            chances = (1 - p) * chances + p * np.roll(chances, other, axis=1)
        exact[votes == vote] = weights / 2 @ chances @ (output(sums + vote) - output(sums))
    return Game(lambda kept: output(kept @ votes), exact)


def sample(game: Game, calls: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    n = len(game.exact)
    coalitions, weights = leverage_sample(n, calls - 2, rng)
    nobody, everybody = game.value(np.array([[False], [True]]).repeat(n, axis=1))
    return coalitions, weights, game.value(coalitions) - nobody, everybody - nobody


def errors(game: Game, calls: int, rng: np.random.Generator) -> np.ndarray:
    """Returns the mean squared errors of the linear and the nonlinear fit on one sample."""
    coalitions, weights, gains, total = sample(game, calls, rng)
    linear, _ = regress(coalitions, weights, gains, total)
    return np.mean((np.array([linear, nonlinear_fit(coalitions, gains, total, linear)]) - game.exact) ** 2, 1)


def report_games(folder: Path, seeds: int) -> None:
    games = [stored(folder / f"{number}.npz") for number in range(1, 16)]
    print(f"Mean squared error x 1e5 over {seeds} seeds. The 95% intervals resample whole games.")
    for calls in CALLS:
        runs = [
            [errors(game, calls, np.random.default_rng([calls, number, seed])) for seed in range(seeds)]
            for number, game in enumerate(games)
        ]
        for name, split in SPLITS.items():
            by_game = np.mean(runs, axis=1)[split] * 1e5
            linear, nonlinear = by_game.mean(axis=0)
            resampled = np.random.default_rng(0).choice(by_game, (10_000, len(by_game))).mean(axis=1)
            low, high = np.percentile(resampled[:, 1] / resampled[:, 0], [2.5, 97.5])
            ratios = by_game[:, 1] / by_game[:, 0]
            print(
                f"{calls:4} calls, {name:10}  linear {linear:6.1f}, nonlinear {nonlinear:6.1f}, "
                f"ratio {nonlinear / linear:.2f} [{low:.2f}, {high:.2f}], "
                f"better in {np.sum(ratios < 1)} games, worst ratio {ratios.max():.2f}",
                flush=True,
            )


def report_long(words: int, seeds: int) -> None:
    calls = 16 * words
    for make in phrases, saturating:
        generators = [np.random.default_rng([words, seed]) for seed in range(seeds)]
        runs = np.array([errors(make(words, rng), calls, rng) for rng in generators])
        ratios = ", ".join(f"{ratio:.2f}" for ratio in runs[:, 1] / runs[:, 0])
        print(f"{words} words, {calls} calls, {make.__name__}: ratio of errors in each game {ratios}")

    rng = np.random.default_rng(0)
    coalitions, weights, gains, total = sample(phrases(words, rng), calls, rng)
    linear = measured("linear", lambda: regress(coalitions, weights, gains, total)[0])
    measured("nonlinear", lambda: nonlinear_fit(coalitions, gains, total, linear))


def measured(name: str, fit: Callable[[], np.ndarray]) -> np.ndarray:
    tracemalloc.start()
    started = time.process_time()
    scores = fit()
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"The {name} fit takes {seconds:.2f} CPU seconds and {peak / 1e6:.0f} MB.")
    return scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--games", type=Path, help="the folder of the 15 stored games")
    parser.add_argument("--seeds", type=int, default=40, help="samples of each stored game")
    parser.add_argument("--words", type=int, help="the size of the synthetic games")
    parser.add_argument("--repeats", type=int, default=3, help="synthetic games of each kind")
    arguments = parser.parse_args()
    if not (arguments.games or arguments.words):
        parser.error("Give --games, --words or both.")
    if arguments.games:
        report_games(arguments.games, arguments.seeds)
    if arguments.words:
        report_long(arguments.words, arguments.repeats)
