"""Arranges a study's record into tables of plain text, which each format then escapes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from whyword.render.comparison.view import verdict_in_words
from whyword.render.formatting import printable

Entry = Mapping[str, Any]  # a study's JSON record, or an object in it


class StudyTable:
    """A table of text whose first line is the header.

    A table of methods also has the record's `rows` behind its figures, and the verdicts of each epoch in
    `judged`. The `footer` holds the notes and the final verdicts, which a page shows in its own way.
    """

    def __init__(
        self,
        title: str,
        lines: list[list[str]],
        notes: list[str],
        rows: Sequence[Sequence[Entry]] = (),
        judged: Sequence[Entry] = (),
    ) -> None:
        self.title, self.rows, self.judged = printable(title), rows, judged
        self.lines = [list(map(printable, line)) for line in lines]
        final = [each for each in judged if not each["epoch"]]
        skipped = [f"Skipped: {_skipped(each)}." for each in final if each["skipped"]]
        self.notes = list(map(printable, notes + skipped))
        self.footer = self.notes + [
            f"{kind.replace('_', ' ').capitalize()}. {verdict_in_words(verdict)}"
            for each in final
            for kind, verdict in each["verdict"].items()
        ]


def tables(record: Entry) -> Iterator[StudyTable]:
    """Yields a table of the trained models, then one for each experiment and model."""
    if models := record["models"]:
        lines = [
            [m["model"], f"{m['metric']}, {m['part'].replace('_', ' ')}", _cell(m), str(m["seeds"])]
            for m in models
        ]
        yield StudyTable("Models", [["model", "score", "value", "seeds"], *lines], _legend(models))
    groups = defaultdict(list)
    for row in record["rows"]:
        groups[row["experiment"], row["model"]].append(row)
    for key, rows in groups.items():
        yield _experiment(rows, [t for t in record["tables"] if (t["experiment"], t["model"]) == key])


def _experiment(rows: Sequence[Entry], judged: list[Entry]) -> StudyTable:
    by_method: dict[str, dict[str, Entry]] = defaultdict(dict)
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
    header, behind = ["method", *by_method[rows[0]["method"]]], [list(c.values()) for c in by_method.values()]
    return StudyTable(title.format_map(rows[0]), [header, *lines], notes, behind, judged)


def _cell(row: Entry) -> str:
    def spread(values: Entry) -> str:
        return f"{values['mean']:.3f}" + ("" if values["std"] is None else f" \u00b1 {values['std']:.3f}")

    published = f" ({spread(row['published'])})" if row["published"] else ""
    return ("-" if row["mean"] is None else spread(row)) + published


def _legend(rows: Sequence[Entry]) -> list[str]:
    seeds, most = max(row["seeds"] for row in rows), max(row.get("n", 0) for row in rows)
    sentences = {
        "One seed.": seeds == 1,
        f"Mean \u00b1 standard deviation over {seeds} seeds.": seeds > 1,
        f"Up to {most:,} instances in all.": most,
        "Published figures stand in brackets.": any(row["published"] for row in rows),
    }
    legend = " ".join(sentence for sentence, applies in sentences.items() if applies)
    return [legend] if legend else []


def _skipped(table: Entry) -> str:
    return ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in table["skipped"].items())
