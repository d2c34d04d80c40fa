"""A summary of many explanations, for a terminal, as a page and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import regex
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from whyword.defaults import FORMAT
from whyword.records.word_summary import Section, Summary, Word
from whyword.render.explanation.terminal import open_console
from whyword.render.explanation.view import number, safe
from whyword.render.html import TEMPLATES

_READING = (
    "Each word has its mean score over the texts that hold it, in any case, with a 95% interval. "
    "Words rank by the interval's end that is nearer to zero."
)
_CONTEXT_IN_A_TERMINAL = 28


def as_text(summary: Summary) -> str:
    console = open_console()
    with console.capture() as capture:
        for section in summary.sections:
            for part in _section(section, summary):
                console.print(part)
        console.print(Text(_READING, "dim"))
    return "\n".join(line.rstrip(" ") for line in capture.get().strip("\n").split("\n"))


def page(summary: Summary) -> str:
    helpers = {"sides": _sides, "interval": _interval, "plain": _plain, "nothing": _nothing, "reach": _reach}
    return TEMPLATES.get_template("summary.html").render(helpers, summary=summary, reading=_READING)


def as_json(summary: Summary) -> str:
    record = asdict(summary)
    for section in record["sections"]:
        for word in section["supporting"] + section["opposing"]:
            word["examples"] = [quote._asdict() for quote in word["examples"]]
    return json.dumps({"format": FORMAT, **record}, allow_nan=False)


def _sides(section: Section) -> list[tuple[str, list[Word]]]:
    target = safe(section.target)
    if not section.signed:
        return [(f"Strongest in {target} (no direction)", section.supporting)]
    return [(f"For {target}", section.supporting), (f"Against {target}", section.opposing)]


def _section(section: Section, summary: Summary) -> Iterator[RenderableType]:
    yield Text.assemble(
        (safe(section.target), "bold"), f": {section.texts:,} text{'s' * (section.texts != 1)}"
    )
    yield Text(safe(f"{section.method} on {section.model or 'an unnamed model'}"), "dim")
    for title, words in _sides(section):
        yield ""
        yield Text(title, "bold")
        table = Table(box=None, pad_edge=False, header_style="dim")
        for name in ("mean", "interval", "texts"):
            table.add_column(name, justify="right", no_wrap=True)
        table.add_column("word", overflow="fold")
        table.add_column("example", overflow="fold", ratio=1)
        for word in words:
            quote = word.examples[0]
            before, after = _plain(quote.before), _plain(quote.after)
            before = regex.sub(rf"^.+\s(?=.{{{_CONTEXT_IN_A_TERMINAL // 2},}}$)", "\u2026", before)
            after = regex.sub(rf"(?<=^.{{{_CONTEXT_IN_A_TERMINAL // 2},}})\s.+", "\u2026", after)
            example = Text.assemble(before, (_plain(quote.word), "bold"), after)
            table.add_row(
                number(word.mean), _interval(word), f"{word.texts:,}", Text(_plain(word.word)), example
            )
        yield table if words else _nothing(summary)
    yield ""


def _interval(word: Word) -> str:
    return "none" if word.low is None else f"{number(word.low)} to {number(word.high)}"


def _reach(section: Section) -> float:
    """The length that a page's bars are scaled to."""
    return 1.25 * max((abs(word.mean) for word in section.supporting + section.opposing), default=1)


def _nothing(summary: Summary) -> str:
    return f"No such word stands in {summary.min_count} or more texts."


def _plain(text: str) -> str:
    return safe(regex.sub(r"\s+", " ", text))
