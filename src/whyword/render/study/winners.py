"""Prepares a study's page: each table's winners, its ranked rows and each column's direction."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from whyword.render import glossary
from whyword.render.comparison.view import BEST, CHANCE, RANKED, TIED, TITLES, verdict_in_words
from whyword.render.formatting import printable
from whyword.render.method_notes import patent_notice
from whyword.render.study.view import Record, Table


class Winner(NamedTuple):
    """One verdict of a table."""

    title: str
    best: str  # empty if there is none
    summary: str
    cost: str


class Line(NamedTuple):
    name: str
    mark: str
    cells: list[tuple[str, bool]]  # each cell's text, and whether it has its column's best mean


class Ranked(NamedTuple):
    table: Table
    winners: list[Winner]  # the first one ranks the lines
    patent: str
    directions: list[str]  # of the columns after the first
    lines: list[Line]


def ranked(record: Record, table: Table) -> Ranked:
    """Ranks a table of methods by a verdict, one with a winner if it can. The last epoch decides."""
    if not table.rows:  # the table of trained models
        lines = [Line(name, "", [(cell, False) for cell in cells]) for name, *cells in table.lines[1:]]
        return Ranked(table, [], "", ["", glossary.direction(True), ""], lines)
    place = table.rows[0][0]["experiment"], table.rows[0][0]["model"]
    epochs = (each for each in record["tables"] if (each["experiment"], each["model"]) == place)
    judged: Record = max(epochs, key=lambda each: each["epoch"] or 0, default={"verdict": {}})
    verdicts = judged["verdict"]
    kinds = sorted((kind for kind in RANKED if kind in verdicts), key=lambda kind: not verdicts[kind]["best"])
    leading = {method for kind in kinds for method in (verdicts[kind]["best"], *verdicts[kind]["tied"])}
    return Ranked(
        table,
        [_winner(judged, kind) for kind in kinds],
        patent_notice(rows[0]["spec"] for rows in table.rows if rows[0]["method"] in leading),
        [glossary.direction(glossary.is_higher_better(row["metric"])) for row in table.rows[0]],
        _lines(table, verdicts[kinds[0]] if kinds else {}),
    )


def _winner(judged: Record, kind: str) -> Winner:
    verdict = judged["verdict"][kind]
    title = TITLES[kind] + (f" after epoch {judged['epoch']}" if judged["epoch"] else "")
    passes = judged["passes"].get(verdict["best"])
    cost = "" if passes is None else f"{round(passes, 1):,g} passes for one text"
    return Winner(title, printable(verdict["best"] or ""), verdict_in_words(verdict), cost)


def _lines(table: Table, verdict: Record) -> list[Line]:
    """Orders the methods as the verdict does, and otherwise by the first column."""
    places = {entry["method"]: place for place, entry in enumerate(verdict.get("ranking", ()))}
    marks = dict.fromkeys(verdict.get("tied", ()), TIED) | {verdict.get("best"): BEST}
    marks |= dict.fromkeys(verdict.get("no_better_than_random", ()), CHANCE)
    tops = [max(map(_merit, column)) for column in zip(*table.rows, strict=True)]

    def line(rows: Sequence[Record], texts: list[str]) -> Line:
        is_top = [-math.inf < _merit(row) == top for row, top in zip(rows, tops, strict=True)]
        return Line(texts[0], marks.get(rows[0]["method"], ""), list(zip(texts[1:], is_top, strict=True)))

    ordered = sorted(
        zip(table.rows, table.lines[1:], strict=True),
        key=lambda pair: (places.get(pair[0][0]["method"], len(places)), -_merit(pair[0][0])),
    )
    return [line(*pair) for pair in ordered]


def _merit(row: Record) -> float:
    """Returns the mean, negated if lower is better. A missing or undirected one is the worst."""
    is_higher_better = glossary.is_higher_better(row["metric"])
    if row["mean"] is None or is_higher_better is None:
        return -math.inf
    return float(row["mean"] if is_higher_better else -row["mean"])
