"""Writes a study's tables as plain text, Markdown, LaTeX or CSV."""

from textwrap import fill

import regex

from whyword.render.formatting import csv_lines
from whyword.render.study.view import Entry, tables

_CSV_KEYS = "experiment,model,data,epoch,method,spec,metric,mean,std,low,high,n,seeds,chosen,reason"
_LATEX = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\, LaTeX would read these as its argument
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\u00b1": r"$\pm$",
}


def as_text(record: Entry) -> str:
    parts = []
    for table in tables(record):
        widths = [max(map(len, column)) for column in zip(*table.lines, strict=True)]
        header, *lines = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in table.lines)
        rule = "  ".join("-" * width for width in widths)
        parts.append("\n".join([table.title, header, rule, *lines, *(fill(n, 100) for n in table.footer)]))
    return "\n\n".join(parts) + "\n"


def as_markdown(record: Entry) -> str:
    def escaped(text: str) -> str:
        return regex.sub(r"[\\`*|<>\[\]&$~#!]|^-|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)

    parts = []
    for table in tables(record):
        header, *lines = (f"| {' | '.join(map(escaped, line))} |" for line in table.lines)
        grid = "\n".join([header, "|---" * len(table.lines[0]) + "|", *lines])
        parts += [f"### {escaped(table.title)}", grid, *map(escaped, table.footer)]
    return "\n\n".join(parts) + "\n"


def as_latex(record: Entry) -> str:
    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    parts = []
    for table in tables(record):
        header, *lines = (" & ".join(map(escaped, line)) + r" \\" for line in table.lines)
        begin = rf"\begin{{tabular}}{{{'l' * len(table.lines[0])}}}"
        body = [begin, r"\hline", header, r"\hline", *lines, r"\hline", r"\end{tabular}"]
        caption = rf"\caption{{{escaped(' '.join([table.title + '.', *table.footer]))}}}"
        parts.append("\n".join([r"\begin{table}", r"\centering", *body, caption, r"\end{table}"]))
    return "\n\n".join(parts) + "\n"


def as_csv(record: Entry) -> str:
    keys = _CSV_KEYS.split(",")
    rows: list[list[object]] = [[*keys, "published_mean", "published_std"]]
    for row in record["rows"]:
        published = row["published"] or {}
        rows.append([*(row[key] for key in keys), published.get("mean"), published.get("std")])
    return csv_lines(rows, "\n")
