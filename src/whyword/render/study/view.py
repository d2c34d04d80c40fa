"""Arranges a study's record into tables of plain text, which each format then escapes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from whyword.render.comparison.view import verdict_in_words
from whyword.render.formatting import printable

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    title: str
    lines: list[list[str]]  # the first is the header
    notes: list[str]
    findings: Sequence[str] = ()  # the verdicts, which a page shows in its own way
    rows: Sequence[Sequence[Record]] = ()  # for a table of methods, the record's row behind each figure

    @property
    def footer(self) -> list[str]:
        return [*self.notes, *self.findings]


def tables(record: Record) -> Iterator[Table]:
    """Yields a table of the trained models, then one for each experiment and model."""
    if models := record["models"]:
        lines = [
            [m["model"], f"{m['metric']}, {m['part'].replace('_', ' ')}", _cell(m), str(m["seeds"])]
            for m in models
        ]
        yield _table("Models", ["model", "score", "value", "seeds"], lines, _legend(models))
    groups = defaultdict(list)
    for row in record["rows"]:
        groups[row["experiment"], row["model"]].append(row)
    for key, rows in groups.items():
        judged = [t for t in record["tables"] if (t["experiment"], t["model"]) == key and not t["epoch"]]
        yield _experiment(rows, judged)


def _experiment(rows: Sequence[Record], judged: list[Record]) -> Table:
    by_method: dict[str, dict[str, Record]] = defaultdict(dict)
    one_metric = len({row["metric"] for row in rows}) == 1
    for row in rows:
        epoch = f"epoch {row['epoch']}" + ("" if one_metric else f", {row['metric']}")
        by_method[row["method"]][epoch if row["epoch"] else row["metric"]] = row
    chosen = {row["method"] for row in rows if row["chosen"]}
    lines = [
        [method + " *" * (method in chosen), *map(_cell, cells.values())]
        for method, cells in by_method.items()
    ]
    notes = _legend(rows) + ["* The setting with the best mean of the metrics."] * bool(chosen)
    notes += [f"- {reason}" for reason in dict.fromkeys(row["reason"] for row in rows if row["reason"])]
    title = "{experiment}: {model} on {data}" + (", {metric}" if rows[0]["epoch"] and one_metric else "")
    notes += [f"Skipped: {_skipped(table)}." for table in judged if table["skipped"]]
    return replace(
        _table(title.format_map(rows[0]), ["method", *by_method[rows[0]["method"]]], lines, notes),
        findings=[finding for table in judged for finding in _findings(table)],
        rows=[list(cells.values()) for cells in by_method.values()],
    )


def _table(title: str, header: list[str], lines: list[list[str]], notes: list[str]) -> Table:
    cells = [list(map(printable, line)) for line in [header, *lines]]
    return Table(printable(title), cells, list(map(printable, notes)))


def _cell(row: Record) -> str:
    def spread(values: Record) -> str:
        return f"{values['mean']:.3f}" + ("" if values["std"] is None else f" \u00b1 {values['std']:.3f}")

    published = f" ({spread(row['published'])})" if row["published"] else ""
    return ("-" if row["mean"] is None else spread(row)) + published


def _legend(rows: Sequence[Record]) -> list[str]:
    seeds, most = max(row["seeds"] for row in rows), max(row.get("n", 0) for row in rows)
    sentences = {
        "One seed.": seeds == 1,
        f"Mean \u00b1 standard deviation over {seeds} seeds.": seeds > 1,
        f"Up to {most:,} instances in all.": most,
        "Published figures stand in brackets.": any(row["published"] for row in rows),
    }
    legend = " ".join(sentence for sentence, applies in sentences.items() if applies)
    return [legend] if legend else []


def _skipped(table: Record) -> str:
    return ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in table["skipped"].items())


def _findings(table: Record) -> Iterator[str]:
    for kind, verdict in table["verdict"].items():
        yield f"{kind.replace('_', ' ').capitalize()}. {verdict_in_words(verdict)}"
