"""Prepares a study's page: each table's winners, its ranked rows and each column's direction."""

import math
from collections.abc import Sequence

from whyword.render.comparison.view import CHEAPEST, RANKED, TITLES, marks_of, verdict_in_words
from whyword.render.formatting import printable
from whyword.render.glossary import DIRECTIONS, is_higher_better
from whyword.render.method_notes import patent_notice
from whyword.render.study.view import Entry, StudyTable


class Winner:
    """One verdict of a table. `best` is empty if no method wins."""

    def __init__(self, judged: Entry, kind: str) -> None:
        verdict = judged["verdict"][kind]
        self.title = TITLES[kind] + (f" after epoch {judged['epoch']}" if judged["epoch"] else "")
        self.best, self.summary = printable(verdict["best"] or ""), verdict_in_words(verdict)
        passes = judged["passes"].get(verdict["best"])
        self.cost = "" if passes is None else f"{round(passes, 1):,g} passes for one text"


class RankedTable:
    """A table of methods, ranked by a verdict, one with a winner if it can be. The last epoch decides.

    Each of `lines` has a name, a mark, and each cell's text with whether it has its column's best mean.
    """

    def __init__(self, table: StudyTable) -> None:
        judged: Entry = max(table.judged, key=lambda each: each["epoch"] or 0, default={"verdict": {}})
        verdicts = judged["verdict"]
        kinds = sorted((k for k in RANKED if k in verdicts), key=lambda kind: not verdicts[kind]["best"])
        leading = {method for kind in kinds for method in (verdicts[kind]["best"], *verdicts[kind]["tied"])}
        self.table, self.winners = table, [Winner(judged, kind) for kind in kinds]
        self.patent = patent_notice(rows[0]["spec"] for rows in table.rows if rows[0]["method"] in leading)
        if table.rows:
            self.directions = [DIRECTIONS[is_higher_better(row["metric"])] for row in table.rows[0]]
            self.lines = _lines(table, verdicts[kinds[0]] if kinds else {})
        else:  # the table of trained models
            self.directions = ["", DIRECTIONS[True], ""]
            self.lines = [(name, "", [(cell, False) for cell in cells]) for name, *cells in table.lines[1:]]


def _lines(table: StudyTable, verdict: Entry) -> list[tuple[str, str, list[tuple[str, bool]]]]:
    """Orders the methods as the verdict does, and otherwise by the first column."""
    places = {entry["method"]: place for place, entry in enumerate(verdict.get("ranking", ()))}
    tops = [max(map(_merit, column)) for column in zip(*table.rows, strict=True)]

    def line(rows: Sequence[Entry], texts: list[str]) -> tuple[str, str, list[tuple[str, bool]]]:
        marks = ["", *(mark for mark in marks_of(rows[0]["method"], verdict) if mark != CHEAPEST)]
        is_top = [-math.inf < _merit(row) == top for row, top in zip(rows, tops, strict=True)]
        return texts[0], marks[-1], list(zip(texts[1:], is_top, strict=True))

    ordered = sorted(
        zip(table.rows, table.lines[1:], strict=True),
        key=lambda pair: (places.get(pair[0][0]["method"], len(places)), -_merit(pair[0][0])),
    )
    return [line(*pair) for pair in ordered]


def _merit(row: Entry) -> float:
    """Returns the mean, negated if lower is better. A missing or undirected one is the worst."""
    if row["mean"] is None or (is_higher := is_higher_better(row["metric"])) is None:
        return -math.inf
    return float(row["mean"] if is_higher else -row["mean"])
