"""Marks each conclusion of the thesis as held, failed or not told apart, on the bert-base and czech studies.

Run both studies first. This script reads each instance's scores from their folders.
"""

import argparse
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from whyword.attribution.tally import Tally
from whyword.evaluation.intervals import intervals
from whyword.records.folders import read_study
from whyword.runs.locks import own_folder
from whyword.study import grid, toml_file
from whyword.study.bundled import bundled_studies
from whyword.study.model_table import ModelTable
from whyword.study.shards import Store
from whyword.study.stages import StudyRun

# The smallest difference that counts where the thesis claims none. The gains that the thesis calls real are
# above it (0.024 and 0.027 in Table 6.1), and those that it calls saturation are below (0.011 in Table 6.3).
MARGIN = 0.02
ABOVE_ZERO, NO_GAIN, LEVEL = (0, inf), (-inf, MARGIN), (-MARGIN, MARGIN)
HELD, FAILED, UNCLEAR = "held", "failed", "not told apart"


class Table(NamedTuple):
    title: str
    scores: pd.DataFrame  # the mean of the metrics, with a row for each instance and a column for each method


class Check(NamedTuple):
    title: str
    differences: pd.Series
    claimed: tuple[float, float]  # the range in which the thesis puts the mean difference


def read_tables(study: str, data: str, folder: Path) -> dict[tuple[str, str, int | None], pd.DataFrame]:
    """Returns a study's scores by experiment, model and epoch. A row's index is its text and its label."""
    read_study(folder)  # refuses a folder in which the study has not finished
    file = bundled_studies()[study]
    laid_out = grid.Grid(toml_file.read(file, [data]), file.parent)
    with own_folder(folder, "shards"):
        run = StudyRun(laid_out, Store(folder))  # finds the stored shards
    if run.store.failures:
        raise SystemExit("\n".join(set(run.store.failures.values())))
    tables = {}
    for place, cells in laid_out.tables().items():
        _, means, documents = ModelTable(run, cells, Tally()).scores.combined(["ground_truth"])
        nth_label = pd.Series(documents).groupby(documents).cumcount()
        tables[place] = pd.DataFrame(means, index=[documents, nth_label])
    return tables


def minus(table: Table, first: str, second: str, claimed: tuple[float, float] = ABOVE_ZERO) -> Check:
    return Check(
        f"{table.title}: {first} minus {second}", table.scores[first] - table.scores[second], claimed
    )


def conclusions(sst: dict, ctdc: dict) -> Iterator[tuple[str, list[Check]]]:
    """Yields the claims of the thesis's last chapter, each with the differences that it implies."""
    base = Table("BERT-base", sst["Table 6.1", "bert-base", None])
    small = Table("MiniLM", sst["small model", "minilm", None])
    czech = Table("Czech", ctdc["methods", "minilm", None])
    longer = Table("Czech", ctdc["more passes", "minilm", None])
    lost = sst["overfitting", "overfitted", 1] - sst["overfitting", "overfitted", 5]
    losses = Table("Loss from epoch 1 to 5", lost)

    def loss(method: str, claimed: tuple[float, float] = ABOVE_ZERO) -> Check:
        return Check(f"{losses.title}: {method}", lost[method], claimed)

    yield (
        "SmoothGrad x input is the best method",
        [minus(base, "sg 100 x I", other) for other in ("ig 100", "ks 200", "Chefer et al.")]
        + [minus(czech, "sg 20 x I", other) for other in ("ig 20", "ks 200", "Chefer et al.")],
    )
    yield "Integrated Gradients is worse than it on a large model", [minus(base, "sg 100 x I", "ig 100")]
    yield (
        "The two are similar on small models",
        [minus(small, "sg 100 x I", "ig 100", LEVEL), minus(czech, "sg 20 x I", "ig 20", LEVEL)],
    )
    yield "SmoothGrad x input gains from more samples on SST", [minus(base, "sg 100 x I", "sg 20 x I")]
    yield "It gains nothing from them on CTDC", [minus(longer, "sg 50 x I", "sg 20 x I", NO_GAIN)]
    yield "Integrated Gradients gains from over 20 steps on BERT-base", [minus(base, "ig 100", "ig 20")]
    yield (
        "It gains nothing from them on other models",
        [minus(small, "ig 100", "ig 20", NO_GAIN), minus(longer, "ig 50", "ig 20", NO_GAIN)],
    )
    yield (
        "Gradients and gradient x input are weak",
        [minus(table, "ig 20", weak) for table in (base, czech) for weak in ("grads", "grads x I")],
    )
    by_size = small.scores["grads x I"] - base.scores["grads x I"]
    yield (
        "Gradient x input does better on smaller models",
        [Check("grads x I: MiniLM minus BERT-base", by_size, ABOVE_ZERO)],
    )
    yield "KernelSHAP does well on SST", [minus(base, "ks 200", "ig 100")]
    yield "KernelSHAP fails on CTDC", [minus(czech, other, "ks 200") for other in ("ig 20", "sg 20 x I")]
    yield (
        "Chefer et al. is between plain gradients and Integrated Gradients",
        [minus(table, "Chefer et al.", "grads") for table in (base, czech)]
        + [minus(base, "Chefer et al.", "ig 100", NO_GAIN), minus(czech, "Chefer et al.", "ig 20", NO_GAIN)],
    )
    yield (
        "Overfitting hurts the methods that use gradients",
        [loss(method) for method in ("ig 20", "sg 20 x I", "Chefer et al.")],
    )
    yield "It does not hurt KernelSHAP", [loss("ks 100", NO_GAIN)]
    yield "It hurts Integrated Gradients more than SmoothGrad x input", [minus(losses, "ig 20", "sg 20 x I")]


def judge(check: Check) -> tuple[str, str]:
    """Returns a mark and its evidence. A claim holds if the whole 95% interval is in the claimed range."""
    shared = check.differences.dropna()
    bounds = intervals(shared.to_numpy()[:, None], shared.index.get_level_values(0).to_numpy(), 0)
    (low, high), (least, most) = bounds[:, 0], check.claimed
    mark = HELD if least < low and high < most else FAILED if high < least or most < low else UNCLEAR
    return mark, f"{check.title}: {shared.mean():+.3f} [{low:+.3f}, {high:+.3f}] on {len(shared)}, {mark}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="the folder or archive of SST")
    parser.add_argument("ctdc", help="the folder of the Czech articles")
    for study in ("bert-base", "czech"):
        parser.add_argument(f"--{study}", type=Path, default=study, help="the folder of this study")
    arguments = parser.parse_args()
    sst = read_tables("bert-base", f"sst:{arguments.sst}", arguments.bert_base)
    ctdc = read_tables("czech", f"ctdc:{arguments.ctdc}", arguments.czech)
    for claim, checks in conclusions(sst, ctdc):
        marks, evidence = zip(*map(judge, checks), strict=True)
        mark = FAILED if FAILED in marks else UNCLEAR if UNCLEAR in marks else HELD
        print(f"{claim}: {mark}", *evidence, sep="\n    ")


if __name__ == "__main__":
    main()
