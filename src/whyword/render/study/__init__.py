"""A study's record as tables: for a terminal, Markdown, LaTeX, a spreadsheet and a page."""

import base64
import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import regex

from whyword.render.explanation.spreadsheet import cell
from whyword.render.explanation.view import safe
from whyword.render.html import TEMPLATES
from whyword.render.training import loss_curves, over_epochs

Record = Mapping[str, Any]

_COLUMNS = (
    "experiment",
    "model",
    "data",
    "epoch",
    "method",
    "spec",
    "metric",
    "mean",
    "std",
    "low",
    "high",
    "n",
    "seeds",
    "chosen",
    "reason",
)
_LATEX = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\ they would be its argument
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\u00b1": r"$\pm$",
}


@dataclass(frozen=True)
class Table:
    """Plain text, which each format escapes in its own way."""

    title: str
    lines: list[list[str]]  # the first is the header
    notes: list[str]


def tables(record: Record) -> Iterator[Table]:
    if record["models"]:
        lines = [
            [m["model"], f"{m['metric']}, {m['part'].replace('_', ' ')}", _figure(m), str(m["seeds"])]
            for m in record["models"]
        ]
        yield _table("Models", ["model", "score", "value", "seeds"], lines, _legend(record["models"]))
    groups = defaultdict(list)
    for row in record["rows"]:
        groups[row["experiment"], row["model"]].append(row)
    for (experiment, model), rows in groups.items():
        by_method: dict[str, dict[str, str]] = defaultdict(dict)
        chosen = {row["method"] for row in rows if row["chosen"]}
        one_metric = len({row["metric"] for row in rows}) == 1
        for row in rows:
            column = (
                row["metric"]
                if not row["epoch"]
                else f"epoch {row['epoch']}" + ("" if one_metric else f", {row['metric']}")
            )
            by_method[row["method"]][column] = _figure(row)
        lines = [[method + " *" * (method in chosen), *cells.values()] for method, cells in by_method.items()]
        notes = _legend(rows) + ["* The setting with the best mean of the metrics."] * bool(chosen)
        notes += [f"- {reason}" for reason in dict.fromkeys(row["reason"] for row in rows if row["reason"])]
        notes += [
            note
            for t in record["tables"]
            if (t["experiment"], t["model"]) == (experiment, model)
            for note in _findings(t)
        ]
        title = f"{experiment}: {model} on {rows[0]['data']}" + (
            f", {rows[0]['metric']}" if rows[0]["epoch"] and one_metric else ""
        )
        yield _table(title, ["method", *next(iter(by_method.values()))], lines, notes)


def as_text(record: Record) -> str:
    parts = []
    for table in tables(record):
        widths = [max(map(len, column)) for column in zip(*table.lines, strict=True)]
        header, *lines = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in table.lines)
        parts.append(
            "\n".join(
                [
                    table.title,
                    header,
                    "  ".join("-" * w for w in widths),
                    *lines,
                    *(fill(n, 100) for n in table.notes),
                ]
            )
        )
    return "\n\n".join(parts) + "\n"


def as_markdown(record: Record) -> str:
    def escaped(text: str) -> str:
        return regex.sub(r"[\\`*|<>\[\]&$~#!]|^-|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)

    parts = []
    for table in tables(record):
        header, *lines = (f"| {' | '.join(map(escaped, line))} |" for line in table.lines)
        grid = "\n".join([header, "|---" * len(table.lines[0]) + "|", *lines])
        parts += [f"### {escaped(table.title)}", grid, *map(escaped, table.notes)]
    return "\n\n".join(parts) + "\n"


def as_latex(record: Record) -> str:
    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    parts = []
    for table in tables(record):
        header, *lines = (" & ".join(map(escaped, line)) + r" \\" for line in table.lines)
        body = [
            rf"\begin{{tabular}}{{{'l' * len(table.lines[0])}}}",
            r"\hline",
            header,
            r"\hline",
            *lines,
            r"\hline",
            r"\end{tabular}",
        ]
        caption = rf"\caption{{{escaped(' '.join([table.title + '.', *table.notes]))}}}"
        parts.append("\n".join([r"\begin{table}", r"\centering", *body, caption, r"\end{table}"]))
    return "\n\n".join(parts) + "\n"


def as_csv(record: Record) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*_COLUMNS, "published_mean", "published_std"])
    for row in record["rows"]:
        theirs = row["published"] or {}
        writer.writerow(
            map(cell, [*(row[column] for column in _COLUMNS), theirs.get("mean"), theirs.get("std")])
        )
    return file.getvalue()


def as_html(record: Record) -> str:
    histories = {model: [each["epochs"] for each in runs] for model, runs in record["trainings"].items()}
    plots = {
        "Losses": histories and loss_curves(histories, "svg"),
        "Metrics over the epochs": overfitting(record, "svg"),
    }
    images = {title: base64.b64encode(plot).decode() for title, plot in plots.items() if plot}
    return TEMPLATES.get_template("study.html").render(
        record=record, tables=list(tables(record)), images=images
    )


def overfitting(record: Record, image_format: str) -> bytes | None:
    panels: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in record["rows"]:
        if row["epoch"] and row["mean"] is not None:
            panels[f"{row['experiment']}: {row['model']}\n{row['metric']}"][row["method"]][row["epoch"]] = (
                row["mean"]
            )
    return over_epochs(panels, "Mean over the seeds", image_format) if panels else None


def _table(title: str, header: list[str], lines: list[list[str]], notes: list[str]) -> Table:
    return Table(safe(title), [list(map(safe, line)) for line in [header, *lines]], list(map(safe, notes)))


def _figure(row: Record) -> str:
    def spread(values: Record) -> str:
        return f"{values['mean']:.3f}" + ("" if values["std"] is None else f" \u00b1 {values['std']:.3f}")

    return ("-" if row["mean"] is None else spread(row)) + (
        f" ({spread(row['published'])})" if row["published"] else ""
    )


def _legend(rows: Sequence[Record]) -> list[str]:
    seeds, most = max(row["seeds"] for row in rows), max(row.get("n", 0) for row in rows)
    parts = [f"Mean \u00b1 standard deviation over {seeds} seeds." if seeds > 1 else "One seed."] * bool(
        seeds
    )
    parts += [f"Up to {most:,} instances in all."] * bool(most)
    parts += ["Published figures stand in brackets."] * any(row["published"] for row in rows)
    return [" ".join(parts)] if parts else []


def _findings(table: Record) -> Iterator[str]:
    if table["epoch"]:
        return
    if table["skipped"]:
        yield (
            "Skipped: "
            + ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in table["skipped"].items())
            + "."
        )
    for kind, verdict in table["verdict"].items():
        yield f"{kind.replace('_', ' ').capitalize()}. {verdict['summary']}"
